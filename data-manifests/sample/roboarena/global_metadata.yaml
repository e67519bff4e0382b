label_origin: source
embodiment: simulated arm
fps: 10

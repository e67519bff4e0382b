label_origin: source
embodiment: simulated arm

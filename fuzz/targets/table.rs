//! A table as a person saved it.
#![no_main]

use rewardsmith_store::Location;
use rewardsmith_tables::Sheet;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(sheet) = Sheet::read(&Location::local(file.path()), &[&["video"], &["label"]]) else { return };
    for row in sheet.rows() {
        assert!(row.line <= bytes.len());
        for cell in (0..sheet.header.len()).map(|column| row.cell(Some(column))) {
            let _ = (cell.number(), cell.flag(), cell.list(), cell.numbers());
        }
    }
});

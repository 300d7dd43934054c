#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| bitsat::fuzz::tasks(text));

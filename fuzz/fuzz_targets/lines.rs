//! The line splitter agrees with the standard library's.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: (u8, u8, &[u8])| {
    let (limit, repeats, bytes) = input;
    // Repeated, so that lines straddle the splitter's chunks.
    let (bytes, limit) = (bytes.repeat(usize::from(repeats) + 1), usize::from(limit).pow(2));
    let mut expected: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
    expected.pop_if(|last| last.is_empty());
    let mut kept = expected.iter().filter(|line| line.len() <= limit);
    let too_long = cmdmeter::bench::split_lines(&bytes, limit, |line| assert_eq!(Some(&line), kept.next()));
    assert_eq!(kept.next(), None);
    assert_eq!(too_long, expected.iter().filter(|line| line.len() > limit).count());
});

//! The executable protocol: the operation is the last argument, operands come packed on stdin,
//! and results go packed to stdout. Build with `rustc -O filter.rs`.
use std::io::{stdin, stdout, Read, Result, Write};

fn to_bfloat16(bits: u32) -> u16 {
    if f32::from_bits(bits).is_nan() {
        return (bits >> 16) as u16 | 0x40;
    }
    ((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16
}

/// Lemire's division by one multiplication. Its multiplier wraps to 0 for d = 1.
fn divide(n: u32, d: u32) -> u32 {
    let multiplier = (u64::MAX / d as u64).wrapping_add(1);
    ((multiplier as u128 * n as u128) >> 64) as u32
}

fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}

fn main() -> Result<()> {
    let mut input = Vec::new();
    stdin().read_to_end(&mut input)?;
    let output: Vec<u8> = match std::env::args().last().as_deref() {
        Some("f32_to_bf16") => input.chunks_exact(4).flat_map(|x| to_bfloat16(word(x)).to_le_bytes()).collect(),
        Some("u32_div") => input.chunks_exact(8).flat_map(|r| divide(word(r), word(&r[4..])).to_le_bytes()).collect(),
        other => panic!("no such operation: {other:?}"),
    };
    stdout().write_all(&output)
}

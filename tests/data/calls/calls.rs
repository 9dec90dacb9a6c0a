// A converter, a quantizer and a dot product. Each has the fault that its last argument names.
use std::sync::atomic::{AtomicBool, Ordering};

extern "C" {
    fn fesetround(mode: i32) -> i32;
    fn feclearexcept(flags: i32) -> i32;
}

#[derive(Clone, Copy)]
pub struct Brain(u16);

fn widen(code: u16) -> f32 { f32::from_bits((code as u32) << 16) }

fn narrow(x: f32) -> u16 {
    let bits = x.to_bits();
    if x.is_nan() { 0x7fc0 } else { ((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16 }
}

/// Returns whether to spoil the first result.
fn plant<T>(x: &[T], was_called: &AtomicBool, fault: &str) -> bool {
    let (start, bytes) = (x.as_ptr() as *mut u8, std::mem::size_of_val(x));
    unsafe {
        match fault {
            "overread" if bytes > 0 => drop(start.add(bytes).read_volatile()),
            "clobber" if bytes > 0 => start.write_volatile(!start.read_volatile()),
            "mode" => drop(fesetround(0)),
            "flags" => drop(feclearexcept(1)),
            _ => {}
        }
    }
    !was_called.swap(true, Ordering::Relaxed) && fault == "first"
}

fn done(count: usize, values: usize, width: usize, fault: &str) -> usize {
    if fault == "tail" { count - count % width } else if fault == "long" && count * values > 150000 { count - count % 2 } else { count }
}

fn convert(x: &[f32], y: &mut [u16], fault: &str) {
    static WAS_CALLED: AtomicBool = AtomicBool::new(false);
    for i in 0..done(x.len(), 1, 8, fault) { y[i] = narrow(x[i]); }
    if plant(x, &WAS_CALLED, fault) { y[0] = 0; }
}

fn quantize(x: &[f32], scales: &mut [u8], y: &mut [i8], fault: &str) {
    static WAS_CALLED: AtomicBool = AtomicBool::new(false);
    for (i, block) in x.chunks(32).take(done(scales.len(), 32, 4, fault)).enumerate() {
        let most = block.iter().fold(0f32, |most, value| most.max(value.abs()));
        scales[i] = (most.to_bits() >> 23).min(254) as u8;
        for k in 0..32 {
            let scaled = block[k] as f64 * 2f64.powi(133 - scales[i] as i32);
            y[32 * i + k] = (scaled + 6755399441055744.0 - 6755399441055744.0).clamp(-127.0, 127.0) as i8;
        }
    }
    if plant(x, &WAS_CALLED, fault) { y[..32].fill(7); }
}

fn dot(a: &[u16], b: &[u16], fault: &str) -> f32 {
    static WAS_CALLED: AtomicBool = AtomicBool::new(false);
    let sum: f64 = (0..done(a.len(), 1, 8, fault)).map(|i| widen(a[i]) as f64 * widen(b[i]) as f64).sum();
    if plant(a, &WAS_CALLED, fault) { 7.0 } else { sum as f32 }
}

pub fn named_convert(out: &mut [Brain], values: &[f32]) {
    for (each, value) in out.iter_mut().zip(values) { *each = Brain(narrow(*value)); }
}
pub fn named_widen(codes: &[u16]) -> Vec<f32> { codes.iter().map(|code| widen(*code)).collect() }
pub fn named_quantize(x: &[f32], codes: &mut [i8], scales: &mut [u8]) { quantize(x, scales, codes, "") }
pub fn named_dot(a: &[u16], b: &[u16], start: f32, n: u32) -> f32 { start + dot(&a[..n as usize], b, "") }
pub fn unclear(p: &[f32], q: &mut [u16], stride: usize, n: usize) {}

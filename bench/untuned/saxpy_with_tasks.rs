// Float loops over lists. The JDL program starts one task, so its loops check for preemption.

fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += a * x;
    }
}

fn dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(a, b)| a * b).sum()
}

fn main() {
    let x: Vec<f32> = (0..4096).map(|i| (i % 17) as f32 / 16.0).collect();
    let mut y: Vec<f32> = (0..4096).map(|i| (i % 5) as f32).collect();
    let mut total = 0.0;
    for round in 0..700_000 {
        saxpy(if round % 2 == 0 { 0.5 } else { -0.5 }, &x, &mut y);
        if round % 16 == 0 {
            total += dot(&x, &y) as f64;
        }
    }
    println!("{total:.1}");
}

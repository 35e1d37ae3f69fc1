// Integer loops that a vectoriser takes (adding two lists, a sum, a count), and a histogram, which it does not.

mod rng;
use rng::Rng;

fn main() {
    let mut rng = Rng(12);
    let a: Vec<i32> = (0..8192).map(|_| rng.below(1000) as i32).collect();
    let mut b: Vec<i32> = (0..8192).map(|_| rng.below(1000) as i32).collect();
    let mut c = vec![0i32; 8192];
    let mut histogram = [0i64; 256];
    let mut total = 0;
    for round in 0..40_000 {
        b[round % 8192] = rng.below(1000) as i32;
        for i in 0..c.len() {
            c[i] = a[i] + b[i];
        }
        total += c.iter().sum::<i32>() as i64 + c.iter().filter(|&&x| x > 1500).count() as i64;
        if round % 16 == 0 {
            for &x in &c {
                histogram[(x & 255) as usize] += 1;
            }
        }
    }
    println!("{} {}", total, histogram[7]);
}

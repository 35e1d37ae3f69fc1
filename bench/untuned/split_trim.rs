// Splits a text like CSV into lines, trimmed fields and words.

mod rng;
use rng::Rng;

fn main() {
    let mut rng = Rng(17);
    let cities = ["Oslo", "Buenos Aires", "São Paulo", "Ulan Bator"];
    let mut text = String::new();
    for i in 0..50_000 {
        text += &format!(
            "{}, user{} , {},  {} , the quick brown fox jumps over it\n",
            i,
            rng.below(9999),
            cities[rng.below(4)],
            rng.below(100)
        );
    }
    let mut total = 0;
    for _ in 0..30 {
        for line in text.lines() {
            let fields: Vec<&str> = line.split(',').map(|f| f.trim()).collect();
            total += fields[3].parse::<usize>().unwrap() + fields[2].len() + fields[4].split_whitespace().count();
            if let Some(id) = fields[1].strip_prefix("user") {
                total += id.len();
            }
        }
    }
    println!("{total}");
}

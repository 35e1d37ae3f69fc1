// Chains over lists: filter and map, zip, enumerate, windows, and one that needs only its first ten results.

mod rng;
use rng::Rng;

struct Order {
    customer: String,
    cents: usize,
    count: usize,
}

fn main() {
    let mut rng = Rng(23);
    let orders: Vec<Order> = (0..200_000)
        .map(|_| Order { customer: format!("c{}", rng.below(5000)), cents: rng.below(10_000), count: rng.below(9) })
        .collect();
    let prices: Vec<usize> = orders.iter().map(|o| o.cents).collect();
    let counts: Vec<usize> = orders.iter().map(|o| o.count).collect();
    let mut total = 0;
    for round in 0..100 {
        total += orders.iter().filter(|o| o.cents > round).map(|o| o.cents * o.count).sum::<usize>();
        total += prices.iter().zip(&counts).map(|(p, c)| (p + round) * c).sum::<usize>();
        for (i, &price) in prices.iter().enumerate() {
            if price == round {
                total += i;
            }
        }
        total += prices.windows(3).filter(|w| w[0] + round < w[2]).count();
        total += orders.iter().filter(|o| o.count == round % 9).map(|o| o.customer.len()).take(10).sum::<usize>();
    }
    println!("{total}");
}

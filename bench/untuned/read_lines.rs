// Reads five million short lines from the standard input.

use std::io::BufRead;

fn main() {
    let (mut lines, mut bytes, mut line) = (0, 0, String::new());
    let mut input = std::io::stdin().lock();
    while input.read_line(&mut line).unwrap() > 0 {
        lines += 1;
        bytes += line.trim_end_matches('\n').len();
        line.clear();
    }
    println!("{lines} {bytes}");
}

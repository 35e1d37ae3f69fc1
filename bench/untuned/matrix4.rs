// Products of 4x4 transforms. JDL has no array of a fixed size, so there a matrix is a list of 16 numbers.

#[derive(Clone, Copy)]
struct Matrix([f64; 16]);

impl std::ops::Mul for Matrix {
    type Output = Matrix;
    fn mul(self, o: Matrix) -> Matrix {
        let mut m = [0.0; 16];
        for r in 0..4 {
            for c in 0..4 {
                for k in 0..4 {
                    m[r * 4 + c] += self.0[r * 4 + k] * o.0[k * 4 + c];
                }
            }
        }
        Matrix(m)
    }
}

fn apply(m: &Matrix, v: [f64; 4]) -> [f64; 4] {
    let mut out = [0.0; 4];
    for r in 0..4 {
        for k in 0..4 {
            out[r] += m.0[r * 4 + k] * v[k];
        }
    }
    out
}

fn turn(c: f64, s: f64, shift: f64) -> Matrix {
    Matrix([c, -s, 0.0, shift, s, c, 0.0, 0.0, 0.0, 0.0, 1.0, shift, 0.0, 0.0, 0.0, 1.0])
}

fn main() {
    let joints: Vec<Matrix> =
        (0..64).map(|i| turn(if i % 2 == 0 { 0.6 } else { -0.6 }, 0.8, i as f64 / 64.0)).collect();
    let mut sum = 0.0;
    for frame in 0..150_000 {
        let mut world = turn(1.0, 0.0, (frame % 10) as f64);
        for &joint in &joints {
            world = world * joint;
            let p = apply(&world, [1.0, 2.0, 3.0, 1.0]);
            sum += p[0] + p[1] + p[2] + p[3];
        }
    }
    println!("{sum:.1}");
}

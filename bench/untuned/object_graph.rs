// Constraints between shared variables: a walk from the edited variable makes a plan, which runs by dynamic calls.

mod rng;
use rng::Rng;
use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

#[derive(Default)]
struct Variable {
    value: Cell<i64>,
    mark: Cell<i64>,
    users: RefCell<Vec<Rc<dyn Constraint>>>,
}

trait Constraint {
    fn output(&self) -> Rc<Variable>;
    fn execute(&self);
}

struct Same {
    from: Weak<Variable>,
    to: Rc<Variable>,
}

impl Constraint for Same {
    fn output(&self) -> Rc<Variable> {
        self.to.clone()
    }
    fn execute(&self) {
        self.to.value.set(self.from.upgrade().unwrap().value.get())
    }
}

struct Scale {
    from: Weak<Variable>,
    offset: Rc<Variable>,
    to: Rc<Variable>,
}

impl Constraint for Scale {
    fn output(&self) -> Rc<Variable> {
        self.to.clone()
    }
    fn execute(&self) {
        self.to.value.set((self.from.upgrade().unwrap().value.get() * 3 + self.offset.value.get()) & 0xffff)
    }
}

fn plan(root: &Rc<Variable>, mark: i64) -> Vec<Rc<dyn Constraint>> {
    let (mut steps, mut todo) = (vec![], vec![root.clone()]);
    while let Some(v) = todo.pop() {
        for user in v.users.borrow().iter() {
            let out = user.output();
            if out.mark.get() != mark {
                out.mark.set(mark);
                steps.push(user.clone());
                todo.push(out);
            }
        }
    }
    steps
}

fn main() {
    let mut rng = Rng(9);
    let mut total = 0;
    for _ in 0..500 {
        let offset = Rc::new(Variable::default());
        offset.value.set(7);
        let mut all = vec![Rc::new(Variable::default())];
        for i in 1..1000usize {
            let from = &all[(i - 1).saturating_sub(rng.below(4))];
            let to = Rc::new(Variable::default());
            let c: Rc<dyn Constraint> = if i % 3 == 0 {
                Rc::new(Scale { from: Rc::downgrade(from), offset: offset.clone(), to: to.clone() })
            } else {
                Rc::new(Same { from: Rc::downgrade(from), to: to.clone() })
            };
            from.users.borrow_mut().push(c);
            all.push(to);
        }
        for mark in 1..=20 {
            let steps = plan(&all[0], mark);
            for edit in 0..5 {
                all[0].value.set(mark + edit);
                for s in &steps {
                    s.execute();
                }
                total += all[999].value.get();
            }
        }
    }
    println!("{total}");
}

//! The back end's machine code, against what its form means. It is here because running it takes executable memory.

use rvm_codegen::{Binary, Function, Kind, Relation, Value};

use crate::os::memory::Executable;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }
}

/// It overwrites registers, as any function may.
extern "C" fn mix(left: i64, right: i64) -> i64 {
    format!("{left} {right}").len() as i64 ^ left
}

/// Keeps the words of an exit: the context is a `Vec` as long as there are to keep.
unsafe extern "C" fn keep_words(kept: &mut Vec<i64>, _: usize, saved: *const i64) -> i64 {
    // SAFETY: the test has asked for no more than the exit's places reach.
    (0..kept.len()).for_each(|index| kept[index] = unsafe { saved.add(index).read() });
    -1
}

/// Overwrites one of the variables with an operation on two others, in the form and for each state of the numbers.
fn add_step(form: &mut Function, variables: &mut [Value], dice: &mut Dice) -> impl Fn(&mut [i64]) + use<> {
    const OPERATORS: [Binary; 6] =
        [Binary::Add, Binary::Subtract, Binary::Multiply, Binary::And, Binary::Or, Binary::Xor];
    let [target, first, second] = [(); 3].map(|()| dice.below(variables.len()));
    let (choice, count, left, right) = (dice.below(10), dice.below(64) as i64, variables[first], variables[second]);
    variables[target] = match choice {
        0..6 => form.binary(OPERATORS[choice], left, right),
        6 => form.binary(Binary::RotateLeft, left, count),
        7 => form.binary(Binary::Add, left, count << count),
        8 => form.select(Relation::Less.of(left, right), variables[target], right),
        _ => form.call(Value::address(mix as *const ()), &[left, right], Some(Kind::Word)),
    };
    move |numbers| {
        let (left, right) = (numbers[first], numbers[second]);
        numbers[target] = match choice {
            0 => left.wrapping_add(right),
            1 => left.wrapping_sub(right),
            2 => left.wrapping_mul(right),
            3 => left & right,
            4 => left | right,
            5 => left ^ right,
            6 => left.rotate_left(count as u32),
            7 => left.wrapping_add(count << count),
            8 if left < right => numbers[target],
            8 => right,
            _ => mix(left, right),
        };
    }
}

#[test]
fn a_loop_keeps_more_values_than_there_are_registers_and_an_exit_finds_them() {
    const TURNS: i64 = 5;
    for seed in 0..300 {
        let (mut dice, mut kept) = (Dice(seed), Vec::<i64>::new());
        let kept = &raw mut kept;
        let (mut form, [start]) = Function::new(Value::address(keep_words as *const ()), Value::address(kept));
        let (count, head, end) = (2 + dice.below(30), form.add_block(false), form.add_block(true));
        let mut numbers: Vec<_> = (0..count as i64).map(|index| 77 * (index + 2)).collect();
        let first = (0..count as i64).map(|index| form.binary(Binary::Multiply, start, index + 2));
        let first: Vec<_> = first.chain([Value::Word(TURNS)]).collect();
        form.jump(head, &first);

        form.switch_to(head);
        let at_head: Vec<_> = (0..count).map(|_| form.parameter(head, Kind::Word)).collect();
        let (turns, mut variables) = (form.parameter(head, Kind::Word), at_head.clone());
        form.leave_if(Relation::Equal.of(turns, 0), end);
        let steps: Vec<_> = (0..dice.below(60)).map(|_| add_step(&mut form, &mut variables, &mut dice)).collect();
        variables.rotate_left(1);
        variables.push(form.binary(Binary::Subtract, turns, 1));
        form.jump(head, &variables);
        form.switch_to(end);
        form.exit(&at_head);
        for _ in 0..TURNS {
            steps.iter().for_each(|step| step(&mut numbers));
            numbers.rotate_left(1);
        }

        let code = rvm_codegen::compile(form).unwrap();
        let (pages, places) = (Executable::new(&code.bytes).unwrap(), code.exit_places.iter().map(|&it| it as usize));
        // SAFETY: the function has that signature, and nothing else uses the words that it keeps.
        let found: Vec<_> = unsafe {
            (*kept).resize(places.clone().max().unwrap() + 1, 0);
            assert_eq!(std::mem::transmute::<*mut u8, extern "C" fn(i64) -> i64>(pages.start().as_ptr())(77), -1);
            places.map(|place| (&*kept)[place]).collect()
        };
        assert_eq!(found, numbers, "seed {seed}");
    }
}

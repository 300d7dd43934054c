use super::*;
use crate::ir::Op;
use crate::ir::interpret::{self, Outcome};
use crate::ir::random;

fn read(text: &str) -> crate::lang::Result<Vec<Replacement>> {
    super::read(text).into_iter().map(|(_, read)| read).collect()
}

fn run(text: &str, arguments: &[u128]) -> Outcome {
    let arguments: Vec<_> = arguments.iter().copied().map(Some).collect();
    interpret::run(&read(text).unwrap()[0].source, &arguments, |_| 0)
}

#[test]
fn facts_and_path_conditions_limit_the_inputs() {
    let text = "%0:i8 = var (knownBits=xxxxxxx1) (range=[-3,10)) (nonNegative)\n%1 = ne %0, 5\npc %1 1\ninfer %0";
    let admitted: Vec<u128> = (0..256).filter(|&value| run(text, &[value]) != Outcome::Ub).collect();
    assert_eq!(admitted, [1, 3, 7, 9]);
    let text = "%0:i8 = var (signBits=6) (nonZero)\ninfer %0";
    assert_eq!((0..256).filter(|&value| run(text, &[value]) != Outcome::Ub).count(), 7);
}

#[test]
fn a_phi_takes_the_arm_of_its_blocks_predecessor() {
    let text = "%b = block 2\n%x:i8 = var\nblockpc %b 1 %x 7:i8\n%p:i8 = phi %b, 3:i8, %x\ninfer %p";
    assert_eq!(
        [run(text, &[0, 9]), run(text, &[1, 7]), run(text, &[1, 9])],
        [Outcome::Value(3), Outcome::Value(7), Outcome::Ub]
    );
}

#[test]
fn each_replacement_has_names_of_its_own_whatever_the_line_ends() {
    let text = "\u{feff};; harvested\r\n%0:i32 = var\r\ninfer %0 ; why\r\n\r\n%0:i8\t= var\r\n%1 = addnsw %0,-1\r\ncand %1 %0\r\n";
    let replacements = read(text).unwrap();
    assert_eq!(replacements.iter().map(|one| one.target.is_some()).collect::<Vec<_>>(), [false, true]);
    assert_eq!(&text[replacements[0].span.clone()], "%0:i32 = var\r\ninfer %0 ; why");
}

#[test]
fn errors_point_at_their_cause() {
    for (text, place, message) in [
        ("%0:i8 = var\n%1 = adn %0, 1\ninfer %1", "adn", "did you mean"),
        ("%0:i8 = var\n%1 = add %0, 256\ninfer %1", "256", "does not fit in i8"),
        ("%0:i8 = var\n%1 = add %0, %2\ninfer %1", "%2", "not defined"),
        ("%0:i8 = var (odd)\ninfer %0", "(odd)", "unknown attribute"),
        ("%0:i8 = var\n%1:i4 = zext %0\ninfer %1", "zext", "no `zext` of i8 that gives i4"),
        ("%0:i8 = var\ninfer %0\nresult 1:i16", "1:i16", "expected i8"),
        ("%0:i256 = var\ninfer %0", "%0:i256", "from i1 to i128"),
        ("%0:i8 = var", "%0:i8 = var", "expected `infer`"),
    ] {
        let error = read(text).err().unwrap();
        assert_eq!(&text[error.span.clone()], place);
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn what_is_written_reads_back_as_a_refinement() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let program = random::program(&mut rng, &[4, 8, 16], 6);
        // What a freeze gives is not fixed, and Souper has no carry-less product.
        if program.cone().iter().any(|&id| matches!(program.dag[id].op, Op::Freeze | Op::Clmul)) {
            continue;
        }
        let text = write_pair(&program.dag, &[], program.root(), program.root());
        let again = &read(&text).unwrap()[0].source;
        let used = program.dag.cone(&program.roots).into_iter().filter(|&id| program.dag[id].op == Op::Input);
        let used: Vec<usize> = used.map(|id| program.dag[id].imm as usize).collect();
        for _ in 0..20 {
            let arguments: Vec<_> =
                program.inputs.iter().map(|input| Some(random::value(&mut rng, input.width))).collect();
            let fewer: Vec<_> = used.iter().map(|&number| arguments[number]).collect();
            assert!(interpret::run(&program, &arguments, |_| 0).allows(interpret::run(again, &fewer, |_| 0)), "{text}");
        }
    }
}

//! Undef, made explicit.
//!
//! A value that may be undef stands for a set, and each use of it may see another member. So a program means its
//! expansion into a tree, in which every path of `Use` nodes down to an undef is a *read* with a value of its own. A
//! freeze ends that: all paths through it share what is below. So does a pinned use.
//!
//! Most targets have at most one path to each input, and then need no expansion of their source: let every read in the
//! source see what the target's one read saw, and the claim is the one without undef.

use crate::ir::{Dag, Id, IdMap, IdSet, Llvm, Node, Op, PINNED, Program};
use rustc_hash::FxHashMap;

/// Past this many nodes, further paths share their reads.
const MAX_NODES: usize = 30_000;

#[derive(Clone)]
pub(super) struct Read {
    /// `None` for a constant `undef`.
    pub input: Option<usize>,
    /// Whether it is under a freeze, and so is made once and before any use of the result.
    pub is_frozen: bool,
    /// Whether it is for a value that is required to be the same on every read, so that any read would do.
    pub is_pinned: bool,
    /// The `Use` nodes above it in the original program, nearest first.
    pub trail: Vec<Id>,
}

/// A program without `Use` nodes, in which each read is an `Undef` of its own.
pub(super) struct Expanded {
    pub program: Program,
    pub reads: IdMap<Read>,
    /// Whether every path has its own read. If not, it can do less than the original.
    pub is_whole: bool,
}

/// A path of uses, as an index into [`Expander::paths`].
type PathId = usize;
const TOP: PathId = 0;

struct Path {
    outer: PathId,
    /// The last use on it.
    through: Id,
    is_frozen: bool,
    is_pinned: bool,
}

struct Expander<'p> {
    original: &'p Program,
    is_undef: &'p [bool],
    /// For each node of the original, whether it depends on the path.
    varies: Vec<bool>,
    paths: Vec<Path>,
    by_tag: FxHashMap<(PathId, u128), PathId>,
    copies: FxHashMap<(Id, PathId), Id>,
    dag: Dag<Llvm>,
    reads: IdMap<Read>,
    is_whole: bool,
}

impl Expander<'_> {
    /// A path with no uses on it, whose reads are its own.
    fn start_path(&mut self) -> PathId {
        self.paths.push(Path { outer: TOP, through: Id::default(), is_frozen: false, is_pinned: false });
        self.paths.len() - 1
    }

    /// The path on which a node's operands are read.
    fn path_below(&mut self, id: Id, path: PathId) -> PathId {
        let node = &self.original.dag[id];
        let (outer, tag, is_frozen) = match node.op {
            // The lanes of one freeze are uses with one tag, which no other use has.
            Op::Freeze => (TOP, PINNED - 1, true),
            Op::Use if node.imm == PINNED => (TOP, PINNED, false),
            Op::Use => (path, node.imm, self.paths[path].is_frozen),
            _ => return path,
        };
        if let Some(&known) = self.by_tag.get(&(outer, tag)) {
            return known;
        }
        if self.dag.len() > MAX_NODES && outer != TOP {
            self.is_whole = false;
            return path;
        }
        self.paths.push(Path {
            outer,
            through: id,
            is_frozen,
            is_pinned: tag == PINNED || self.paths[outer].is_pinned,
        });
        self.by_tag.insert((outer, tag), self.paths.len() - 1);
        self.paths.len() - 1
    }

    fn key(&self, id: Id, path: PathId) -> (Id, PathId) {
        (id, if self.varies[id.index()] { path } else { TOP })
    }

    fn read(&mut self, node: &Node, path: PathId) -> Id {
        let id = self.dag.add(Node::leaf(Op::Undef, node.width, self.reads.len() as u128));
        let on_path = std::iter::successors(Some(path), |&path| Some(self.paths[path].outer));
        let trail = on_path.take_while(|&path| path != TOP).map(|path| self.paths[path].through).collect();
        let input = if node.op == Op::Input { Some(node.imm as usize) } else { None };
        self.reads.insert(
            id,
            Read { input, is_frozen: self.paths[path].is_frozen, is_pinned: self.paths[path].is_pinned, trail },
        );
        let Some(input) = input else { return id };
        // An input that is poison is so on every read.
        let whole = self.dag.add(*node);
        let is_not_poison = self.dag.is_not_poison(whole);
        let read = self.dag.poison_unless(is_not_poison, id);
        self.original.inputs[input].constraints.restrict(&mut self.dag, read)
    }

    fn expand(&mut self, root: Id, path: PathId) -> Id {
        let mut pending = vec![self.key(root, path)];
        while let Some(&(id, path)) = pending.last() {
            if self.copies.contains_key(&(id, path)) {
                pending.pop();
                continue;
            }
            let node = self.original.dag[id];
            let below = self.path_below(id, path);
            let keys = node.args().iter().map(|&arg| self.key(arg, below));
            let missing: Vec<(Id, PathId)> = keys.filter(|key| !self.copies.contains_key(key)).collect();
            if !missing.is_empty() {
                pending.extend(missing.into_iter().rev());
                continue;
            }
            let copied = node.map(|arg| self.copies[&self.key(arg, below)]);
            let copy = match node.op {
                Op::Use => copied.operands[0],
                Op::Undef => self.read(&node, path),
                Op::Input if self.is_undef[node.imm as usize] => self.read(&node, path),
                _ => self.dag.add(copied),
            };
            self.copies.insert((id, path), copy);
        }
        self.copies[&self.key(root, path)]
    }
}

/// Expands a program in which the inputs that `is_undef` marks may be undef. Its roots are there `times` times over,
/// each time with reads of their own.
pub(super) fn expand(program: &Program, is_undef: &[bool], times: u128) -> Expanded {
    let mut varies: Vec<bool> = Vec::with_capacity(program.dag.len());
    for node in program.dag.nodes() {
        varies.push(match node.op {
            Op::Undef => true,
            Op::Input => is_undef[node.imm as usize],
            Op::Freeze => false,
            Op::Use if node.imm == PINNED => false,
            _ => node.args().iter().any(|arg| varies[arg.index()]),
        });
    }
    let mut expander = Expander {
        original: program,
        is_undef,
        varies,
        paths: Vec::new(),
        by_tag: FxHashMap::default(),
        copies: FxHashMap::default(),
        dag: program.dag.sibling(),
        reads: IdMap::default(),
        is_whole: true,
    };
    // The first path is `TOP`.
    expander.start_path();
    let mut requires = Vec::new();
    for &required in &program.requires {
        let path = expander.start_path();
        requires.push(expander.expand(required, path));
    }
    let mut roots = Vec::new();
    for _ in 0..times {
        let path = expander.start_path();
        roots.extend(program.roots.iter().map(|&root| expander.expand(root, path)));
    }
    let mut inputs = program.inputs.clone();
    for (input, &is_undef) in inputs.iter_mut().zip(is_undef) {
        // Each read has been restricted on its own.
        if is_undef {
            input.constraints = Default::default();
        }
    }
    Expanded {
        program: Program { dag: expander.dag, inputs, roots, requires },
        reads: expander.reads,
        is_whole: expander.is_whole,
    }
}

impl Expanded {
    /// Whether `terms` read some input more than once.
    pub fn reads_twice(&self, terms: &[Id]) -> bool {
        let mut inputs: Vec<usize> = self
            .program
            .dag
            .cone(terms)
            .iter()
            .filter_map(|id| self.reads.get(id).filter(|read| !read.is_pinned)?.input)
            .collect();
        inputs.sort_unstable();
        inputs.windows(2).any(|pair| pair[0] == pair[1])
    }
}

impl Program {
    /// The program with each operand a read of its own, as in LLVM. Only such a program is proved for undef.
    pub fn with_reads_marked(&self) -> Program {
        let mut dag = self.dag.sibling();
        // An operand's tag is its position. Each freeze and each root has a tag of its own, after those.
        let mut tags = 3..;
        let mut varies = IdSet::default();
        let mark = |dag: &mut Dag<Llvm>, _, mut node: Node| {
            let mut is_varying = node.op == Op::Input && self.inputs[node.imm as usize].may_be_undef;
            for at in 0..node.op.arity() {
                if varies.contains(&node.operands[at]) {
                    is_varying = node.op != Op::Freeze;
                    let tag = if is_varying { at as u128 } else { tags.next().expect("they do not end") };
                    node.operands[at] = dag.read(node.operands[at], tag);
                }
            }
            let id = dag.add(node);
            if is_varying {
                varies.insert(id);
            }
            id
        };
        let new = self.dag.copy(&[&self.requires[..], &self.roots].concat(), &mut dag, mark);
        let mut requires: Vec<Id> = self.requires.iter().map(|required| new[required]).collect();
        let roots = self.roots.iter().zip(tags).map(|(root, tag)| dag.read(new[root], tag)).collect();
        requires.dedup();
        Program { dag, inputs: self.inputs.clone(), roots, requires }
    }
}

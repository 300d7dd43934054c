//! A whole function: as one program of scalar logic for the optimizer, or as all that it does for a proof.

use super::attributes::parameter_of;
use super::heap::Origin;
use super::run::Options;
use super::{Behaviour, Builder, Frame, Lanes, Lowerer, Result, Role, Unsupported, unsupported};
use crate::ir::{Id, Input, Program, Width};
use crate::llvm::{Function, Instruction, Kind, Module, Value};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

/// A function with this many branch targets is not read as one term of scalar logic.
const MAX_EDGES: usize = 512;

/// A function of scalar logic as a program over its integer parameters.
pub struct Whole {
    pub program: Program,
    /// The result before the function's own `range` is applied.
    pub returned: Id,
    pub terms: FxHashMap<Value, Id>,
}

impl Instruction {
    /// The instruction's result as an input, with what is promised of it.
    pub fn as_input(&self, width: Width) -> Input {
        let noundef = self.attributes.noundef;
        Input { name: self.plain_name(), width, noundef, may_be_undef: !noundef, constraints: self.attributes.hull() }
    }
}

/// What keeps a function from being loop-free scalar logic.
fn obstacle(function: &Function) -> Option<String> {
    if function.cfg.has_loop() {
        return Some("a loop".into());
    }
    if function.cfg.predecessors.values().map(Vec::len).sum::<usize>() >= MAX_EDGES {
        return Some(format!("{MAX_EDGES} or more branch targets"));
    }
    let is_scalar =
        |value: Value| function[value].is_logic || function[value].is_debug() || function.is_scalar_control(value);
    if let Some(value) = function.reachable().find(|&value| !is_scalar(value)) {
        let instruction = &function[value];
        return Some(match &instruction.kind {
            Kind::Opaque(reason) => reason.clone(),
            Kind::Call(_) => {
                super::callee_name(instruction).map_or("an indirect call".into(), |name| format!("a call of `@{name}`"))
            }
            Kind::Load { .. } | Kind::Store { .. } | Kind::Alloca { .. } => "an access to memory".into(),
            _ => "a value that is not an integer of up to 128 bits".into(),
        });
    }
    if function.return_type.width().is_none() {
        return Some("a result that is not an integer".into());
    }
    for parameter in function.parameters().map(|parameter| &function[parameter]) {
        if parameter.width().is_some()
            && let Some(attribute) = parameter.attributes.others.first()
        {
            return Some(format!("the attribute `{attribute}`"));
        }
    }
    None
}

/// A function as one program, or why it is not loop-free scalar logic.
pub fn whole(module: &Module, function: &Function) -> std::result::Result<Whole, String> {
    let mut build = Builder::default();
    let arguments = scalar_arguments(&mut build, function);
    let logic =
        logic(&mut build, module, function, &arguments).map_err(|Unsupported(what)| format!("it has {what}"))?;
    let program = build.program(vec![logic.restricted], [logic.requires, logic.result_requires].concat());
    Ok(Whole { program, returned: logic.returned, terms: logic.terms })
}

/// An input for each integer parameter.
pub fn scalar_arguments(build: &mut Builder, function: &Function) -> FxHashMap<Value, Lanes> {
    let mut arguments = FxHashMap::default();
    for parameter in function.parameters() {
        if let Some(width) = function[parameter].width() {
            arguments.insert(parameter, [build.input(function[parameter].as_input(width), Role::Data)].into());
        }
    }
    arguments
}

/// A function of loop-free scalar logic as terms.
pub struct Logic {
    pub returned: Id,
    /// That, as the function's own `range` leaves it.
    pub restricted: Id,
    pub requires: Vec<Id>,
    /// What `noundef` requires of the result.
    pub result_requires: Vec<Id>,
    pub terms: FxHashMap<Value, Id>,
}

pub fn logic(
    build: &mut Builder,
    module: &Module,
    function: &Function,
    arguments: &FxHashMap<Value, Lanes>,
) -> Result<Logic> {
    if let Some(obstacle) = obstacle(function) {
        return unsupported(obstacle);
    }
    // These come first in every such program, which fixes the order of its terms.
    build.dag.truth(true);
    build.dag.truth(false);
    let mut lowerer = Lowerer::new(build, module);
    let run = lowerer.run(Frame { terms: arguments.clone(), ..Frame::new(function) })?;
    let Some(returned) = run.result else { return unsupported("no way to return") };
    let restricted = lowerer.restricted(&returned, &function.return_type, &function.return_attributes)?[0];
    let requires = lowerer.behaviour.requires;
    // A run that does not return has undefined behaviour already.
    let result_requires =
        if function.return_attributes.noundef { vec![build.is_defined(restricted)] } else { Vec::new() };
    let terms = run.frame.terms.iter().filter(|(value, _)| function[**value].width().is_some());
    let terms = terms.map(|(&value, lanes)| (value, lanes[0])).collect();
    Ok(Logic { returned: returned[0], restricted, requires, result_requires, terms })
}

/// The function that is compared, as the owner of a promise.
const OWNER: &str = "the function";

impl Lowerer<'_> {
    /// Binds a parameter of the function that is compared to new inputs.
    fn bind_to_inputs(&mut self, frame: &mut Frame, parameter: Value, options: Options) -> Result<()> {
        let function = frame.function;
        let Instruction { ty, attributes, .. } = &function[parameter];
        let like = Input {
            noundef: attributes.noundef,
            may_be_undef: options.undef && !attributes.noundef,
            ..Input::plain(function[parameter].plain_name(), Width::BOOL)
        };
        let key = format!("parameter {}", parameter.index());
        let Ok(mut argument) = self.inputs(&key, ty, &like, Origin::Argument) else {
            // A parameter that has no model matters only if it is used, or promised to be something.
            if *attributes != Default::default() {
                self.behaviour.promises.insert(format!("{attributes:?} on {key}"));
            }
            return Ok(());
        };
        self.behaviour.listing.arguments.insert(parameter, argument.clone());
        self.limit_argument(function, parameter, &argument)?;
        if !attributes.ranges.is_empty() {
            argument = self.read(&argument, 0);
        }
        let owner = parameter_of(parameter, OWNER);
        self.note_attributes(attributes, &owner);
        self.note_access(attributes.argument_memory, &owner);
        self.bind(frame, parameter, &argument)
    }

    /// Passes out the result of the function that is compared.
    fn return_from(&mut self, function: &Function, mut result: Lanes) -> Result<()> {
        let (ty, attributes) = (&function.return_type, &function.return_attributes);
        if function.attributes.has("noreturn") {
            self.require_unreachable();
        }
        if !attributes.ranges.is_empty() {
            result = self.read(&result, 0);
        }
        let result = self.restricted(&result, ty, attributes)?;
        let observed = self.observed(&result, ty, attributes.noundef)?;
        self.note_return(observed);
        Ok(())
    }
}

/// All that a function does, over the inputs of `build`.
pub fn behaviour<'a>(
    build: &'a mut Builder,
    module: &'a Module,
    function: &'a Function,
    options: Options,
) -> Result<Behaviour> {
    let mut lowerer = Lowerer { options: Some(options), ..Lowerer::new(build, module) };
    lowerer.call_stack.push(&function.name);
    lowerer.objects.allowed_outside = function.attributes.other_memory;
    lowerer.objects.keeps_arguments = function.attributes.has("nofree");
    lowerer.note_attributes(&function.attributes, OWNER);
    lowerer.note_attributes(&function.return_attributes, "its result");
    lowerer.note_access(function.attributes.other_memory, OWNER);
    lowerer.note_access(function.attributes.argument_memory, "its arguments");

    let mut frame = Frame::new(function);
    for parameter in function.parameters() {
        lowerer.bind_to_inputs(&mut frame, parameter, options)?;
    }
    let run = lowerer.run(frame)?;
    lowerer.behaviour.listing.terms = run.frame.terms;
    if let Some(result) = run.result {
        lowerer.return_from(function, result)?;
    }
    Ok(lowerer.finish())
}

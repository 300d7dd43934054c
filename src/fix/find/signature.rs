//! What a cut takes and gives in the terms of its source, apart from any calling convention.

use super::function::FunctionReader;
use super::types;
use crate::check::CutWriter;
use crate::fix::machine::processor_attributes;
use crate::fix::project::Language;
use crate::fix::site::{Compound, Delivery, Field, IntType, Operand, Pointer, Returned, Shape, Site, Target};
use crate::llvm::{Function, Type};

/// Room for any result that a patch can have.
const RESULT_BYTES: u64 = 256;
/// How far apart the [`Results::Targets`] are stored.
pub(super) const TARGET_BYTES: u64 = 16;

/// How the cut's own code gets an input.
pub(super) enum Passing {
    /// As an integer, which for a `bool` may be wider than it.
    Integer,
    /// Through a pointer to its bytes.
    InMemory,
    /// It is a pointer in the source too.
    Pointer(Pointer),
    /// It is only there to be given the result.
    Unread,
}

pub(super) struct Input {
    pub operand: Operand,
    pub passing: Passing,
    /// That of the value in the cut's own code.
    pub ty: Type,
}

pub(super) enum Results {
    Nothing,
    Integer {
        shape: Shape,
        ty: IntType,
    },
    /// With the offset of each field, in bytes.
    Record {
        name: String,
        fields: Vec<(Field, u64)>,
    },
    /// New values for the inputs at these positions.
    Targets(Vec<usize>),
}

impl Results {
    pub fn of_function(reader: &FunctionReader) -> Option<Results> {
        let Some(ty) = *reader.subprogram.node("type")?.list("types").first()? else { return Some(Results::Nothing) };
        let is_rust = reader.file.language == Language::Rust;
        if let Some(integer) = types::integer(ty) {
            return Some(Results::Integer { shape: Shape::Body, ty: integer });
        }
        if let Some(integer) = types::of_bytes(ty).filter(|_| is_rust) {
            return Some(Results::Integer { shape: Shape::BytesBody, ty: integer });
        }
        let fields = types::record(ty).filter(|fields| fields.iter().all(|&(_, offset)| offset < RESULT_BYTES / 2))?;
        let name = ty.name().filter(|name| !is_rust || name.starts_with('('))?;
        let needs_keyword = reader.file.language == Language::C && ty.kind() == "DICompositeType";
        Some(Results::Record { name: if needs_keyword { format!("struct {name}") } else { name }, fields })
    }
}

pub(super) struct Signature {
    pub inputs: Vec<Input>,
    pub results: Results,
    /// What the cut's own code returns, unless it stores its result.
    pub returned: Type,
    pub has_result_pointer: bool,
}

impl Signature {
    fn pointers(&self) -> Vec<Pointer> {
        let pointer =
            |input: &Input| if let Passing::Pointer(pointer) = &input.passing { Some(pointer.clone()) } else { None };
        self.inputs.iter().filter_map(pointer).collect()
    }

    fn integers(&self) -> impl Iterator<Item = (usize, &Input)> {
        self.inputs.iter().enumerate().filter(|(_, input)| !matches!(input.passing, Passing::Pointer(_)))
    }

    pub fn site(&self, old_code: String) -> Option<Site> {
        let pointers = self.pointers();
        let operands = self.integers().map(|(_, input)| input.operand.clone()).collect();
        let (result, returned) = match &self.results {
            Results::Integer { shape, ty } if pointers.is_empty() => {
                return Some(Site::new(*shape, operands, ty.clone(), old_code));
            }
            Results::Targets(positions) => {
                let targets =
                    positions.iter().map(|&operand| Target { operand, delivery: Delivery::Assigned }).collect();
                let result = self.inputs[positions[0]].operand.ty.clone();
                return Some(Site { targets, ..Site::new(Shape::Statements, operands, result, old_code) });
            }
            Results::Integer { ty, .. } => (ty.clone(), Returned::Integer),
            Results::Nothing => (pointers.first()?.element.clone(), Returned::Nothing),
            Results::Record { name, fields } => {
                let fields: Vec<Field> = fields.iter().map(|(field, _)| field.clone()).collect();
                (fields[0].ty.clone(), Returned::Record { ty: name.clone(), fields })
            }
        };
        Some(Site {
            compound: Some(Compound { pointers, returned }),
            ..Site::new(Shape::CompoundBody, operands, result, old_code)
        })
    }

    /// The instructions that make the arguments of the cut's own code, and those arguments.
    fn arguments(&self) -> Option<(String, Vec<String>)> {
        let mut code = String::new();
        let mut arguments = Vec::new();
        for (position, Input { operand, passing, ty }) in self.inputs.iter().enumerate() {
            let (width, ty) = (operand.ty.width, ty.spelling()?);
            let mut name = format!("%made{position}");
            match passing {
                Passing::InMemory => {
                    code += &format!("  {name} = alloca {width}\n  store {width} %in{position}, ptr {name}\n")
                }
                Passing::Integer | Passing::Unread if ty != width.to_string() => {
                    code += &format!("  {name} = zext {width} %in{position} to {ty}\n")
                }
                _ => name = format!("%in{position}"),
            }
            arguments.push(format!("{ty} {name}"));
        }
        arguments.extend(self.has_result_pointer.then(|| "ptr %result".to_owned()));
        Some((code, arguments))
    }

    /// The type that the outer function returns, and its last instructions. The result is in memory at `%result`.
    fn ending(&self) -> (String, String) {
        let load = |number: usize, ty: &IntType, offset: u64| {
            let stored = if ty.is_bool() { "i8".to_owned() } else { ty.width.to_string() };
            let conversion = if ty.is_bool() { "trunc" } else { "bitcast" };
            format!(
                "  %at{number} = getelementptr i8, ptr %result, i64 {offset}\n  \
                %stored{number} = load {stored}, ptr %at{number}, align 1\n  \
                %field{number} = {conversion} {stored} %stored{number} to {}\n",
                ty.width
            )
        };
        let fields: Vec<(&IntType, u64)> = match &self.results {
            Results::Nothing => return ("void".to_owned(), "  ret void\n".to_owned()),
            Results::Integer { ty, .. } => vec![(ty, 0)],
            Results::Record { fields, .. } => fields.iter().map(|(field, offset)| (&field.ty, *offset)).collect(),
            Results::Targets(positions) => positions
                .iter()
                .zip(0..)
                .map(|(&at, number)| (&self.inputs[at].operand.ty, number * TARGET_BYTES))
                .collect(),
        };
        if let [(ty, _)] = fields[..]
            && !matches!(self.results, Results::Record { .. })
        {
            return (ty.width.to_string(), format!("{}  ret {} %field0\n", load(0, ty, 0), ty.width));
        }
        let widths: Vec<String> = fields.iter().map(|(ty, _)| ty.width.to_string()).collect();
        let all = format!("{{ {} }}", widths.join(", "));
        let mut code = String::new();
        let mut so_far = "poison".to_owned();
        for (number, &(ty, offset)) in fields.iter().enumerate() {
            code += &load(number, ty, offset);
            code +=
                &format!("  %all{number} = insertvalue {all} {so_far}, {} %field{number}, {number}\n", widths[number]);
            so_far = format!("%all{number}");
        }
        code += &format!("  ret {all} {so_far}\n");
        (all, code)
    }
}

impl Cut {
    /// The name of the function that has the cut's own code.
    pub fn inner_name(name: &str) -> String {
        format!("{name}.code")
    }

    /// The cut's own code as a function, and then the rest: last, a function by this name that takes the site's integers and
    /// then its pointers, assumes its guards, and returns its results. They are compiled for the processor of `function`.
    pub fn definitions(&self, name: &str, function: &Function) -> Option<[String; 2]> {
        let signature = &self.signature;
        let processor = &function.attributes.processor;
        let attributes = processor_attributes(&processor.name, &processor.features);
        let (inner, returned) = (Cut::inner_name(name), signature.returned.spelling()?);

        let mut parameters = Vec::new();
        for (position, input) in signature.inputs.iter().enumerate() {
            parameters.push(format!("{} %in{position}", input.ty.spelling()?));
        }
        parameters.extend(signature.has_result_pointer.then(|| "ptr %result".to_owned()));
        let own_parameters = parameters.join(", ");
        let header = format!("internal {returned} @{inner}({own_parameters}) alwaysinline{attributes}");
        let own_code = CutWriter::define(&header, &self.body, &self.ending);

        let integers =
            signature.integers().map(|(position, input)| format!("{} noundef %in{position}", input.operand.ty.width));
        let pointers =
            signature.inputs.iter().enumerate().filter(|(_, input)| matches!(input.passing, Passing::Pointer(_)));
        let parameters: Vec<String> =
            integers.chain(pointers.map(|(position, _)| format!("ptr noundef %in{position}"))).collect();
        let (mut code, arguments) = signature.arguments()?;
        let mut guards = String::new();
        for (number, Guard { body, ending }) in self.guards.iter().enumerate() {
            let guard = Cut::inner_name(&format!("{name}.guard{number}"));
            guards += &CutWriter::define(
                &format!("internal void @{guard}({own_parameters}) alwaysinline{attributes}"),
                body,
                ending,
            );
            code += &format!("  call void @{guard}({})\n", arguments.join(", "));
        }
        let call = format!("call {returned} @{inner}({})", arguments.join(", "));
        code += &match signature.returned {
            Type::Void => format!("  {call}\n"),
            Type::BOOL => format!("  %bit = {call}\n  %byte = zext i1 %bit to i8\n  store i8 %byte, ptr %result\n"),
            _ => format!("  %returned = {call}\n  store {returned} %returned, ptr %result\n"),
        };
        let (ty, ending) = signature.ending();
        let noundef =
            if matches!(signature.results, Results::Integer { .. } | Results::Targets(_)) { "noundef " } else { "" };
        let header = format!("{noundef}{ty} @{name}({}) nounwind{attributes}", parameters.join(", "));
        let start = format!("  %result = alloca [{RESULT_BYTES} x i8], align 16\n");
        Some([own_code, format!("{guards}define {header} {{\n{start}{code}{ending}}}\n")])
    }
}

pub(super) struct Cut {
    pub signature: Signature,
    /// The blocks of a function over the signature's inputs, and what ends the last.
    pub body: String,
    pub ending: String,
    pub guards: Vec<Guard>,
    /// Where the named constants stand that are among its inputs.
    pub constants: Vec<usize>,
    /// The functions that it calls, and that those do.
    pub callees: Vec<String>,
}

/// The blocks and the ending of a function that does not return unless something that is known before a cut holds.
pub(super) struct Guard {
    pub body: String,
    pub ending: String,
}

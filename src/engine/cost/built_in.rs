//! The targets that come with bitsat, and which of them a module is for.

use super::machine::architecture;
use super::{Objective, Target};
use crate::ir::{Op, OpSet};
use crate::lang::Render;
use std::sync::OnceLock;
use target_lexicon::Architecture;

macro_rules! embedded {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../../targets/", $name, ".target"))),)*] };
}

const FILES: &[(&str, &str)] = embedded!(
    "portable" "generic" "x86-64" "x86-64-v3" "aarch64" "cortex-m0" "cortex-m4" "riscv32" "riscv64" "riscv64-zbb" "wasm32" "amdgpu"
);

/// What a module says of its processor.
struct Processor<'a> {
    name: &'a str,
    /// As in `+bmi,-avx`.
    features: &'a str,
}

impl Processor<'_> {
    fn has(&self, feature: &str) -> bool {
        self.features.split(',').any(|listed| listed.strip_prefix('+') == Some(feature))
    }

    fn is_x86_64_v3(&self) -> bool {
        if self.has("bmi2") && self.has("lzcnt") {
            return true;
        }
        // rustc names a processor without listing its features.
        let families = ["x86-64-v3", "x86-64-v4", "haswell", "broadwell", "znver", "sapphire", "emerald", "granite"];
        let is_recent = families.iter().any(|family| self.name.starts_with(family)) || self.name.contains("lake");
        is_recent && !self.features.contains("-bmi")
    }

    /// Whether it has a feature that every x86-64-v3 processor has, unless that is switched off.
    fn has_v3_feature(&self, feature: &str) -> bool {
        match self.features.split(',').rfind(|listed| listed.get(1..) == Some(feature)) {
            Some(listed) => listed.starts_with('+'),
            None => Processor { features: "", ..*self }.is_x86_64_v3() && !self.features.contains("-sse"),
        }
    }

    /// Whether a version of 32-bit Arm, such as `v7em`, has Thumb-2's bit instructions and a divider.
    fn is_like_cortex_m4(&self, version: &str) -> bool {
        match version {
            "v7m" | "v7em" => true,
            "v8m.base" => false,
            _ => version.starts_with("v8") || self.has("hwdiv"),
        }
    }
}

impl Target {
    pub fn names() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(name, _)| *name)
    }

    /// Each file is read once for each objective.
    pub fn built_in(name: &str, objective: Objective) -> Option<&'static Target> {
        static READ: [[OnceLock<Target>; 2]; FILES.len()] = [const { [const { OnceLock::new() }; 2] }; FILES.len()];
        let at = FILES.iter().position(|(known, _)| *known == name)?;
        let text = FILES[at].1;
        let read = || Target::read(text, objective).unwrap_or_else(|error| panic!("{}", error.render(name, text)));
        Some(READ[at][objective as usize].get_or_init(read))
    }

    pub fn generic() -> &'static Target {
        Target::built_in("generic", Objective::Size).expect("it is built in")
    }

    /// Whether each operation costs at least 1, whatever is around it.
    pub fn counts_operations(&self) -> bool {
        self.digest == Target::generic().digest && self.objective == Objective::Size
    }

    /// The operators that LLVM could not compile in a function for this processor, whatever the target prices.
    pub fn missing_instructions(triple: &str, cpu: &str, features: &str) -> OpSet {
        let processor = Processor { name: cpu, features };
        let is_x86_64 = architecture(triple) == Architecture::X86_64;
        let needed_feature = |op: Op| match op {
            Op::Pdep | Op::Pext => Some("bmi2"),
            _ => op.crc_bits().map(|_| "crc32"),
        };
        let is_missing =
            |&op: &Op| needed_feature(op).is_some_and(|feature| !(is_x86_64 && processor.has_v3_feature(feature)));
        Op::pure().filter(is_missing).collect()
    }

    /// Whether a module's processor has no quick access to a word that is not aligned, whatever the target says.
    pub fn is_strictly_aligned(triple: &str, features: &str) -> bool {
        let processor = Processor { name: "", features };
        let families = ["riscv", "thumbv6m", "thumbv8m.base", "armv4", "armv5", "mips", "sparc"];
        let is_strict = families.iter().any(|family| triple.starts_with(family));
        processor.has("strict-align") || (is_strict && !processor.has("unaligned-scalar-mem"))
    }

    /// The name of the built-in target nearest to what a module says that it is for.
    pub fn detect(triple: &str, cpu: &str, features: &str) -> &'static str {
        let processor = Processor { name: cpu, features };
        // The versions of 32-bit Arm are too many to list.
        let name = triple.split('-').next().unwrap_or_default();
        match (architecture(triple), name.strip_prefix("thumb").or(name.strip_prefix("arm"))) {
            (Architecture::X86_64, _) if processor.is_x86_64_v3() => "x86-64-v3",
            (Architecture::X86_64, _) => "x86-64",
            (Architecture::Aarch64(_), _) => "aarch64",
            (Architecture::Riscv64(_), _) if processor.has("zbb") || processor.has("b") => "riscv64-zbb",
            (Architecture::Riscv64(_), _) => "riscv64",
            (Architecture::Riscv32(_), _) => "riscv32",
            (Architecture::Wasm32, _) => "wasm32",
            (Architecture::AmdGcn, _) => "amdgpu",
            (_, Some(version)) if processor.is_like_cortex_m4(version) => "cortex-m4",
            (_, Some(version)) if version.starts_with('v') => "cortex-m0",
            _ => "portable",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_names_its_target() {
        assert_eq!(Target::detect("x86_64-pc-linux-gnu", "x86-64", "+cmov,+sse2"), "x86-64");
        assert_eq!(Target::detect("x86_64-pc-linux-gnu", "", "+bmi,+bmi2,+lzcnt"), "x86-64-v3");
        assert_eq!(Target::detect("x86_64-unknown-linux-gnu", "znver3", ""), "x86-64-v3");
        assert_eq!(Target::detect("riscv64-unknown-linux-gnu", "", "+m,-zbb"), "riscv64");
        assert_eq!(Target::detect("riscv64-unknown-linux-gnu", "", "+m,+zbb"), "riscv64-zbb");
        assert_eq!(Target::detect("riscv32-unknown-unknown-elf", "", "+m,+c"), "riscv32");
        assert_eq!(Target::detect("arm64-apple-macosx", "apple-m1", ""), "aarch64");
        assert_eq!(Target::detect("thumbv6m-unknown-none-eabi", "cortex-m0plus", ""), "cortex-m0");
        assert_eq!(Target::detect("thumbv8m.base-unknown-none-eabi", "cortex-m23", ""), "cortex-m0");
        assert_eq!(Target::detect("thumbv7em-unknown-none-eabihf", "", ""), "cortex-m4");
        assert_eq!(Target::detect("thumbv8m.main-unknown-none-eabi", "cortex-m33", ""), "cortex-m4");
        assert_eq!(Target::detect("wasm32-unknown-unknown", "", ""), "wasm32");
        assert_eq!(Target::detect("s390x-unknown-linux-gnu", "", ""), "portable");
    }

    #[test]
    fn every_built_in_target_is_well_formed() {
        for name in Target::names() {
            let target = Target::built_in(name, Objective::Size).unwrap();
            assert_eq!(
                (target.is_additive(), target.machine.is_none()),
                (name == "generic", ["generic", "portable"].contains(&name))
            );
        }
    }
}

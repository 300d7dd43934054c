//! What each built-in target is called by clang, rustc and llc.

#[derive(Debug)]
pub(crate) struct Machine {
    /// As `--target` has it.
    pub name: &'static str,
    pub(super) triple: &'static str,
    pub(super) rust_triple: &'static str,
    /// What picks the processor for clang.
    pub(super) clang_flags: &'static [&'static str],
    /// LLVM's names for the processor and for its extensions. Either may be empty.
    pub(super) cpu: &'static str,
    pub(super) features: &'static str,
    pub(super) pointer_bits: u32,
    pub(super) has_signed_char: bool,
}

const X86_64: Machine = Machine {
    name: "x86-64",
    triple: "x86_64-linux-gnu",
    rust_triple: "x86_64-unknown-linux-gnu",
    clang_flags: &["-march=x86-64"],
    cpu: "x86-64",
    features: "",
    pointer_bits: 64,
    has_signed_char: true,
};

const RISCV64: Machine = Machine {
    name: "riscv64",
    triple: "riscv64-linux-gnu",
    rust_triple: "riscv64gc-unknown-linux-gnu",
    clang_flags: &["-march=rv64gc"],
    cpu: "",
    features: "+m",
    pointer_bits: 64,
    has_signed_char: false,
};

const CORTEX_M0: Machine = Machine {
    name: "cortex-m0",
    triple: "thumbv6m-none-eabi",
    rust_triple: "thumbv6m-none-eabi",
    clang_flags: &["-mcpu=cortex-m0"],
    cpu: "cortex-m0",
    features: "",
    pointer_bits: 32,
    has_signed_char: false,
};

static MACHINES: [Machine; 10] = [
    X86_64,
    Machine { name: "x86-64-v3", clang_flags: &["-march=x86-64-v3"], cpu: "x86-64-v3", ..X86_64 },
    Machine {
        name: "aarch64",
        triple: "aarch64-linux-gnu",
        rust_triple: "aarch64-unknown-linux-gnu",
        clang_flags: &[],
        cpu: "",
        features: "",
        pointer_bits: 64,
        has_signed_char: false,
    },
    RISCV64,
    Machine {
        name: "riscv64-zbb",
        clang_flags: &["-march=rv64gc_zba_zbb_zbs"],
        features: "+m,+zba,+zbb,+zbs",
        ..RISCV64
    },
    Machine {
        name: "riscv32",
        triple: "riscv32-unknown-elf",
        rust_triple: "riscv32imc-unknown-none-elf",
        clang_flags: &["-march=rv32imc"],
        features: "+m,+c",
        pointer_bits: 32,
        ..RISCV64
    },
    CORTEX_M0,
    Machine {
        name: "cortex-m4",
        triple: "thumbv7em-none-eabi",
        rust_triple: "thumbv7em-none-eabi",
        clang_flags: &["-mcpu=cortex-m4"],
        cpu: "cortex-m4",
        ..CORTEX_M0
    },
    Machine {
        name: "wasm32",
        triple: "wasm32-unknown-unknown",
        rust_triple: "wasm32-unknown-unknown",
        clang_flags: &[],
        cpu: "",
        features: "",
        pointer_bits: 32,
        has_signed_char: true,
    },
    Machine {
        name: "amdgpu",
        triple: "amdgcn-amd-amdhsa",
        rust_triple: "amdgcn-amd-amdhsa",
        clang_flags: &["-mcpu=gfx900", "-nogpulib"],
        cpu: "gfx900",
        features: "",
        pointer_bits: 64,
        has_signed_char: true,
    },
];

impl Machine {
    /// `generic`, `auto` and a user's target file name no machine.
    pub fn named(target: &str) -> Option<&'static Machine> {
        MACHINES.iter().find(|machine| machine.name == target)
    }

    /// Whether a triple has this machine's instruction set.
    pub(super) fn matches(&self, triple: &str) -> bool {
        let architecture = |triple: &str| triple.split('-').next().unwrap_or_default().replace("arm64", "aarch64");
        architecture(triple) == architecture(self.triple)
    }

    pub(super) fn is_host(&self) -> bool {
        self.matches(std::env::consts::ARCH)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_target_but_the_generic_one_names_a_machine() {
        for name in crate::engine::cost::Target::names() {
            assert_eq!(super::Machine::named(name).is_some(), name != "generic", "{name}");
        }
    }
}

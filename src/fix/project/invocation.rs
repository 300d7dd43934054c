//! A build's command for one file, as flags that have clang read the file the same way. The command is never run.

use super::flags::{self, Quoting};
use std::path::Path;

/// Programs that a build puts in front of its compiler.
const LAUNCHERS: [&str; 8] = ["env", "ccache", "sccache", "distcc", "icecc", "buildcache", "bitsat", "zig"];
/// The options of `env` that take the next word.
const LAUNCHER_OPTIONS: [&str; 4] = ["-u", "--unset", "-C", "--chdir"];
/// What follows a triple in a compiler's name.
const DRIVERS: [&str; 6] = ["gcc", "g++", "clang", "clang++", "cc", "c++"];
/// The options of cl that have a value, joined or in the next word, and clang's names for them.
const CL_OPTIONS: [(&str, &str); 6] =
    [("D", "-D"), ("U", "-U"), ("I", "-I"), ("FI", "-include"), ("external:I", "-isystem"), ("imsvc", "-isystem")];

/// A program's name in lower case, without its folder or its suffix for Windows.
fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    [".exe", ".bat"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name).to_owned()
}

/// The command from its compiler on.
fn without_launchers(mut words: &[String]) -> &[String] {
    let is_setting = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    let is_launcher = |word: &str| LAUNCHERS.contains(&&*program_name(word));
    loop {
        words = match words {
            [option, _, rest @ ..] if LAUNCHER_OPTIONS.contains(&option.as_str()) => rest,
            // With no compiler after it, distcc is `cc`.
            [launcher, flag, ..] if program_name(launcher) == "distcc" && flag.starts_with('-') => return words,
            [word, rest @ ..] if is_launcher(word) || is_setting(word) || word.starts_with('-') => rest,
            _ => return words,
        };
    }
}

/// Whether a command, from its compiler on, has the flags of Microsoft's compiler.
fn is_cl(words: &[String]) -> bool {
    let name = words.first().map(|compiler| program_name(compiler)).unwrap_or_default();
    name == "cl" || name.starts_with("clang-cl") || words.iter().any(|word| word == "--driver-mode=cl")
}

fn quoting(words: &[String]) -> Quoting {
    let words = without_launchers(words);
    let is_on_a_drive = words.first().is_some_and(|compiler| compiler.get(1..3) == Some(":\\"));
    if is_on_a_drive || is_cl(words) { Quoting::Windows } else { Quoting::Posix }
}

/// The words of a command, if its quotes are closed.
pub(super) fn split(command: &str) -> Option<Vec<String>> {
    let for_windows = flags::split(command, Quoting::Windows).filter(|words| quoting(words) == Quoting::Windows);
    for_windows.or_else(|| flags::split(command, Quoting::Posix))
}

/// A triple of GCC's or Zig's, as clang spells it.
fn clang_triple(triple: &str) -> String {
    // Zig puts the C library's version after a dot.
    let triple = triple.split_once("gnu.").map_or(triple.to_owned(), |(start, _)| format!("{start}gnu"));
    match triple.split_once('-') {
        Some(("riscv", rest)) => format!("riscv32-{rest}"),
        Some(("x86", rest)) => format!("i686-{rest}"),
        _ => triple,
    }
}

/// Whether a triple has the host's types and headers.
fn is_host(triple: &str) -> bool {
    let system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
    let has_other_abi = ["x32", "ilp32", "android"].iter().any(|abi| triple.contains(abi));
    triple.split('-').next() == Some(std::env::consts::ARCH) && triple.contains(system) && !has_other_abi
}

/// The machine that a compiler's name gives, as `arm-none-eabi-gcc-12` does, unless it is the host.
fn triple_in_name(name: &str) -> Option<String> {
    if matches!(name, "emcc" | "em++") {
        return Some("wasm32-unknown-emscripten".into());
    }
    let parts: Vec<&str> = name.split('-').collect();
    let triple = match &parts[..parts.iter().position(|part| DRIVERS.contains(part))?] {
        ["mingw32"] => "i686-w64-mingw32".to_owned(),
        [architecture @ ("avr" | "msp430" | "xtensa" | "riscv32" | "riscv64" | "bpf")] => (*architecture).to_owned(),
        // Any other single word names a wrapper, as in `musl-gcc`.
        [] | [_] => return None,
        prefix => clang_triple(&prefix.join("-")),
    };
    if is_host(&triple) { None } else { Some(triple) }
}

fn from_gcc(name: &str, words: &[String]) -> Vec<String> {
    let mut kept = Vec::from_iter(triple_in_name(name).map(|triple| format!("--target={triple}")));
    if name.contains("++") {
        kept.push("-xc++".into());
    }
    let mut flags = flags::meaningful(words).into_iter();
    while let Some(flag) = flags.next() {
        if flag == "-target" {
            let triple = flags.next().filter(|triple| !triple.starts_with("native"));
            kept.extend(triple.map(|triple| format!("--target={}", clang_triple(&triple))));
        } else {
            kept.push(flag);
        }
    }
    kept
}

/// Each of Microsoft's compilers is in a folder that is named for its machine.
fn cl_architecture(compiler: &str) -> &'static str {
    match compiler.to_lowercase().rsplit(['/', '\\']).nth(1) {
        Some("x86") => "i686",
        Some("arm64") => "aarch64",
        Some("arm") => "thumbv7",
        _ => "x86_64",
    }
}

/// Only the flags that are known to give meaning are kept.
fn from_cl(compiler: &str, words: &[String]) -> Vec<String> {
    let mut kept = vec![format!("--target={}-pc-windows-msvc", cl_architecture(compiler))];
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let Some(name) = word.strip_prefix(['/', '-']) else { continue };
        let with_value = CL_OPTIONS.iter().find_map(|(theirs, ours)| Some((*ours, name.strip_prefix(theirs)?)));
        if let Some((option, joined)) = with_value {
            let value = if joined.is_empty() { words.next().map_or("", String::as_str) } else { joined };
            let value = if option == "-D" { value.to_owned() } else { value.replace('\\', "/") };
            kept.extend([option.to_owned(), value]);
            continue;
        }
        match name {
            "J" => kept.push("-funsigned-char".into()),
            "TP" => kept.push("-xc++".into()),
            "TC" => kept.push("-xc".into()),
            "std:c++latest" | "std:c++23preview" => kept.push("-std=c++2b".into()),
            "std:clatest" => kept.push("-std=c2x".into()),
            "arch:AVX" | "arch:AVX2" => kept.push(name.to_lowercase().replace("arch:", "-m")),
            "m32" | "m64" => kept.push(format!("-{name}")),
            "target" => kept.extend(words.next().map(|triple| format!("--target={triple}"))),
            "link" => break,
            _ if name.starts_with("-target=") => kept.push(word.clone()),
            _ => kept.extend(name.strip_prefix("std:").map(|standard| format!("-std={standard}"))),
        }
    }
    kept
}

/// The flags that decide what `file` means, in a command that is run in `directory`.
pub(super) fn clang_flags(words: &[String], directory: &Path, file: &Path) -> Result<Vec<String>, String> {
    let mut words = flags::expanded(words, directory, quoting(words))?;
    let real_file = directory.join(file).canonicalize().ok();
    let is_file = |word: &String| {
        Path::new(word) == file || (real_file.is_some() && directory.join(word).canonicalize().ok() == real_file)
    };
    words.retain(|word| !is_file(word));
    let command = without_launchers(&words);
    let Some((compiler, arguments)) = command.split_first() else { return Ok(Vec::new()) };
    Ok(if is_cl(command) { from_cl(compiler, arguments) } else { from_gcc(&program_name(compiler), arguments) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(command: &str) -> String {
        clang_flags(&split(command).unwrap(), Path::new(""), Path::new("/Data/a.c")).unwrap().join(" ")
    }

    #[test]
    fn the_compilers_name_gives_the_machine() {
        for (command, expected) in [
            ("x86_64-w64-mingw32-gcc", "--target=x86_64-w64-mingw32"),
            ("i686-w64-mingw32-g++-posix", "--target=i686-w64-mingw32 -xc++"),
            ("/opt/c++/s390x-linux-gnu-gcc-12", "--target=s390x-linux-gnu"),
            ("x86_64-linux-gnux32-gcc", "--target=x86_64-linux-gnux32"),
            (r"C:\tools\arm-none-eabi-gcc.exe", "--target=arm-none-eabi"),
            ("avr-g++", "--target=avr -xc++"),
            ("msp430-elf-gcc", "--target=msp430-elf"),
            ("em++", "--target=wasm32-unknown-emscripten -xc++"),
            ("xtensa-esp32-elf-gcc", "--target=xtensa-esp32-elf"),
            ("riscv-none-elf-gcc", "--target=riscv32-none-elf"),
            ("env -i -u A B=/c sccache icecc avr-gcc", "--target=avr"),
            ("zig c++ -target x86-linux-gnu.2.17", "-xc++ --target=i686-linux-gnu"),
            ("bitsat cc -DA", "-DA"),
            ("distcc -DA", "-DA"),
            ("musl-gcc", ""),
            ("clang-22", ""),
        ] {
            assert_eq!(flags(&format!("{command} -c /Data/a.c")), expected, "{command}");
        }
    }

    #[test]
    fn the_flags_of_cl_are_translated() {
        assert_eq!(
            flags(r#"C:\VC\x86\CL.exe /nologo /DA=\"a\" /D B -I..\inc /UC /std:c++17 /O2 /MD /Foa.obj /c /Data/a.c"#),
            r#"--target=i686-pc-windows-msvc -D A="a" -D B -I ../inc -U C -std=c++17"#
        );
        assert_eq!(flags("ccache clang-cl-22 /J -- /Data/a.c"), "--target=x86_64-pc-windows-msvc -funsigned-char");
    }
}

//! Reads a JVM's arguments as its launcher does, to find those that rule the shim out.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;

use super::Unsupported;

/// Where else a JVM finds options. The command line comes between the second and the third.
pub const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// Each flag with the sign that rules us out.
const OBSTACLES: [(char, &str); 6] = [
    ('+', "UseZGC"),
    ('+', "UseShenandoahGC"),
    ('+', "UseEpsilonGC"),
    ('-', "EnableJVMCI"),
    ('-', "UseJVMCICompiler"),
    ('-', "UseJVMCINativeLibrary"),
];

/// The launcher's options whose value is the next argument.
const WITH_VALUE: [&str; 14] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

pub fn check(command_line: &[OsString], variable: impl Fn(&str) -> Option<OsString>) -> Result<(), Unsupported> {
    let [first, mut launcher, last] =
        VARIABLES.map(|name| split(&variable(name).unwrap_or_default().to_string_lossy(), false));
    launcher.extend(command_line.iter().map(|argument| argument.to_string_lossy().into_owned()));
    let options: Vec<String> = [first, before_main_class(launcher), last]
        .concat()
        .into_iter()
        .flat_map(|option| option.strip_prefix("-XX:VMOptionsFile=").map(read).unwrap_or_else(|| vec![option]))
        .collect();
    for (sign, flag) in OBSTACLES {
        let mut settings = options.iter().filter_map(|option| option.strip_prefix("-XX:")?.strip_suffix(flag));
        if settings.rfind(|setting| ["+", "-"].contains(setting)).is_some_and(|setting| setting.starts_with(sign)) {
            let why = match sign {
                '+' => "is not supported, only the G1, Parallel and Serial collectors are",
                _ => "switches off the interface that the shim uses",
            };
            return Err(Unsupported(format!("-XX:{sign}{flag} {why}")));
        }
    }
    Ok(())
}

/// What follows the main class, jar or module is the program's own.
fn before_main_class(arguments: Vec<String>) -> Vec<String> {
    let mut words = arguments.into_iter().flat_map(|argument| match argument.strip_prefix('@') {
        Some(file) => VecDeque::from(read(file)),
        None => VecDeque::from([argument]),
    });
    let mut options = Vec::new();
    while let Some(option) = words.next().filter(|word| word.starts_with('-') && !word.starts_with("--module=")) {
        if WITH_VALUE.contains(&option.as_str()) {
            words.next();
        }
        options.push(option);
    }
    options
}

/// A pipe can be read only once, and the JVM reports a file that cannot be read at all.
fn read(file: &str) -> Vec<String> {
    let bytes = if fs::metadata(file).is_ok_and(|file| file.is_file()) { fs::read(file).ok() } else { None };
    split(&String::from_utf8_lossy(&bytes.unwrap_or_default()), true)
}

fn split(text: &str, has_comments: bool) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let word = words.last_mut().expect("there is always a word");
        match character {
            '"' | '\'' => word.extend(characters.by_ref().take_while(|&next| next != character)),
            '#' if has_comments => {
                characters.find(|&next| next == '\n');
                words.push(String::new());
            }
            _ if character.is_whitespace() => words.push(String::new()),
            _ => word.push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// On one line, quoted where need be as `JAVA_TOOL_OPTIONS` and argument files understand it.
pub fn join(options: &[String]) -> String {
    let quoted = |option: &String| match option {
        _ if option.contains('"') => format!("'{option}'"),
        _ if option.contains(|c: char| c.is_whitespace() || c == '\'') => format!("\"{option}\""),
        _ => option.clone(),
    };
    options.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_served(command_line: &str, variables: &[(&str, &str)]) -> bool {
        let arguments: Vec<_> = command_line.split(' ').map(OsString::from).collect();
        check(&arguments, |wanted| variables.iter().find(|(name, _)| *name == wanted).map(|it| it.1.into())).is_ok()
    }

    #[test]
    fn only_the_jvms_own_options_count() {
        assert!(!is_served("-cp lib --add-opens a/b=c -XX:+UseZGC Main", &[]));
        assert!(!is_served("-jar -XX:-UseJVMCICompiler app.jar", &[]));
        assert!(is_served("-cp lib Main -XX:+UseZGC", &[]));
        assert!(is_served("-jar app.jar -XX:+UseZGC", &[]));
        assert!(is_served("--module=a/b.Main -XX:+UseZGC", &[]));
    }

    #[test]
    fn the_last_setting_wins() {
        assert!(!is_served("Main", &[("JAVA_TOOL_OPTIONS", "-Xmx1g '-XX:+UseShenandoahGC'")]));
        assert!(is_served("-XX:-UseZGC Main", &[("JDK_JAVA_OPTIONS", "-XX:+UseZGC")]));
        assert!(!is_served("-XX:-UseZGC Main", &[("_JAVA_OPTIONS", "-XX:+UseZGC")]));
    }

    #[test]
    fn files_of_arguments_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().display();
        fs::write(&file, "# it's -XX:+UseZGC\r\n-cp \"a b\"\r\n").unwrap();
        assert!(is_served(&format!("@{path} Main"), &[]));
        assert!(!is_served(&format!("@{path} -XX:+UseZGC Main"), &[]));
        fs::write(&file, "-Xmx1g\r\n-XX:+UseZGC\r\n").unwrap();
        assert!(!is_served(&format!("@{path} Main"), &[]));
        assert!(!is_served(&format!("-XX:VMOptionsFile={path} Main"), &[]));
    }

    #[test]
    fn joined_options_split_again() {
        let options = ["-Da=b", "-Dpath=/my files", "-Dname=it's", "-Dsaid=\"no\""].map(String::from);
        assert_eq!(split(&join(&options), false), options);
    }
}

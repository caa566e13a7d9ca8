//! Which JDKs we serve, and the options that each needs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::Unsupported;

/// Each request in flight occupies one of the JVM's compiler threads.
const REQUESTS_IN_FLIGHT: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Jdk {
    V17,
    V21,
    V25,
}

pub fn default_java() -> PathBuf {
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    home.map_or_else(|| "java".into(), |home| Path::new(&home).join("bin/java"))
}

impl Jdk {
    pub fn of_version(version: u32) -> Result<Self, Unsupported> {
        match version {
            17 => Ok(Self::V17),
            21 => Ok(Self::V21),
            25 => Ok(Self::V25),
            _ => Err(Unsupported(format!("JDK {version} is not supported, only 17, 21 and 25 are"))),
        }
    }

    /// Asks the launcher, which may be a version manager's script. No VM starts, so this takes milliseconds.
    pub fn probe(java: &Path) -> Result<Result<Self, Unsupported>> {
        let mut command = Command::new(java);
        command.arg("-Xinternalversion");
        for name in super::arguments::VARIABLES {
            command.env_remove(name);
        }
        let output = command.output().with_context(|| format!("cannot run {}", java.display()))?;
        let jdk = Self::of_banner(&String::from_utf8_lossy(&output.stdout));
        Ok(jdk.and_then(|jdk| jdk.check_modules(java).map(|()| jdk)))
    }

    /// From a line like `OpenJDK 64-Bit Server VM (21.0.1+12) for linux-amd64 JRE (21.0.1+12), built on…`.
    fn of_banner(banner: &str) -> Result<Self, Unsupported> {
        let parts = || {
            let (_, rest) = banner.split_once(" Server VM (")?;
            let (_, rest) = rest.split_once(") for ")?;
            let (platform, version) = rest.split_once(" JRE (")?;
            let version = version.strip_prefix("1.").unwrap_or(version);
            let feature_release = version.split(|c: char| !c.is_ascii_digit()).next()?;
            Some((platform, feature_release.parse().ok()?))
        };
        match parts() {
            Some(("linux-amd64", version)) => Self::of_version(version),
            Some((platform, _)) => {
                Err(Unsupported(format!("this JVM is for {platform}, and only linux-amd64 with glibc is supported")))
            }
            None => Err(Unsupported("this JVM is not HotSpot's server VM".into())),
        }
    }

    /// With `EnableJVMCI`, a runtime that jlink made without that module would not start.
    fn check_modules(self, java: &Path) -> Result<(), Unsupported> {
        const MODULE: &str = "jdk.internal.vm.ci";
        let release = release_file(java).unwrap_or_default();
        match release.lines().find(|line| line.starts_with("MODULES=")) {
            Some(modules) if self != Self::V25 && !modules.contains(MODULE) => {
                Err(Unsupported(format!("this runtime lacks the module {MODULE}, which jlink's --add-modules adds")))
            }
            _ => Ok(()),
        }
    }

    pub fn options(self, shim_dir: &str) -> Vec<String> {
        let mut options = vec![
            "+UnlockExperimentalVMOptions".into(),
            "+UseJVMCICompiler".into(),
            "+UseJVMCINativeLibrary".into(),
            format!("JVMCILibPath={shim_dir}"),
            format!("JVMCIThreads={REQUESTS_IN_FLIGHT}"),
            "-UseDynamicNumberOfCompilerThreads".into(),
            "JVMCIEventLogLevel=0".into(),
        ];
        if self != Self::V25 {
            // Eager, as 25 is by itself, so that the shim starts on the main thread, before the application.
            options.extend(["+EnableJVMCI".into(), "+EagerJVMCI".into()]);
        }
        if self != Self::V17 {
            // Or HotSpot would start the shim several times over, and stop it when idle.
            options.extend(["JVMCIThreadsPerNativeLibraryRuntime=0".into(), "JVMCICompilerIdleDelay=0".into()]);
        }
        options.into_iter().map(|option| format!("-XX:{option}")).collect()
    }
}

fn release_file(java: &Path) -> Option<String> {
    let java = match java.components().count() {
        1 => env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(java)).find(|path| path.is_file())?,
        _ => java.to_owned(),
    };
    fs::read_to_string(java.canonicalize().ok()?.parent()?.with_file_name("release")).ok()
}

#[test]
fn a_banner_gives_the_version_or_the_reason() {
    let verdict = |vm: &str, platform: &str, version: &str| {
        let banner = format!("OpenJDK 64-Bit {vm} VM (25.402-b06) for {platform} JRE ({version}), built on May  1");
        Jdk::of_banner(&banner).map_err(|Unsupported(reason)| reason)
    };
    assert_eq!(verdict("Server", "linux-amd64", "17.0.15+6-Debian-1deb12u1"), Ok(Jdk::V17));
    assert_eq!(verdict("Server", "linux-amd64", "25+36"), Ok(Jdk::V25));
    assert!(verdict("Server", "linux-amd64", "1.8.0_402-b06").unwrap_err().starts_with("JDK 8 is not"));
    assert!(verdict("Server", "linux-aarch64", "21.0.1+12").unwrap_err().contains("linux-aarch64"));
    assert!(verdict("Server", "linux-amd64-musl", "21.0.1+12").unwrap_err().contains("musl"));
    assert!(verdict("Zero", "linux-amd64", "21.0.1+12").unwrap_err().contains("server VM"));
}

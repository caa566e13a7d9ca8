//! The environment variables. Nothing else reads them.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use jitserver_common::socket;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const TIMEOUTS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub struct Settings {
    pub url: String,
    /// Who may answer on a Unix socket, besides the JVM's own user and root: names or numbers.
    pub trusted_users: Vec<String>,
    pub tls_ca: Option<PathBuf>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub allow_plaintext: bool,
    /// For one compilation.
    pub timeout: Duration,
    pub log: Option<String>,
    pub strict: bool,
    pub watch_loading: bool,
    pub report: Option<PathBuf>,
}

impl Settings {
    /// A bad value leaves the default in place, and is described in the second result.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> (Self, Vec<String>) {
        let get = |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let mut complaints = Vec::new();
        let mut switch = |name, default| match get(name).as_deref() {
            Some("1" | "true") => true,
            Some("0" | "false") => false,
            None => default,
            Some(other) => {
                complaints.push(format!("{name} is {other:?}, but must be 1 or 0"));
                default
            }
        };
        let strict = switch("JITSERVER_STRICT", false);
        let allow_plaintext = switch("JITSERVER_ALLOW_PLAINTEXT", false);
        let watch_loading = switch("JITSERVER_WATCH_LOADING", true);
        let mut timeout = DEFAULT_TIMEOUT;
        if let Some(text) = get("JITSERVER_TIMEOUT") {
            match humantime::parse_duration(&text) {
                Ok(time) if TIMEOUTS.contains(&time) => timeout = time,
                _ => complaints.push(format!(
                    "JITSERVER_TIMEOUT is {text:?}, but must be a duration such as 30s, of at most a day"
                )),
            }
        }
        let trusted_users = get("JITSERVER_TRUSTED_USER").unwrap_or_default();
        let settings = Self {
            url: get("JITSERVER_URL").unwrap_or_else(|| format!("unix://{}", socket::default_path().display())),
            trusted_users: trusted_users
                .split(',')
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(Into::into)
                .collect(),
            tls_ca: get("JITSERVER_TLS_CA").map(PathBuf::from),
            tls_cert: get("JITSERVER_TLS_CERT").map(PathBuf::from),
            tls_key: get("JITSERVER_TLS_KEY").map(PathBuf::from),
            allow_plaintext,
            timeout,
            log: get("JITSERVER_LOG"),
            strict,
            watch_loading,
            report: get("JITSERVER_REPORT").map(|path| path.replace("%p", &std::process::id().to_string()).into()),
        };
        (settings, complaints)
    }

    #[cfg(test)]
    pub fn of(variables: &[(&str, &str)]) -> (Self, Vec<String>) {
        Self::read(|name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_variable_is_an_unset_one() {
        let (settings, complaints) = Settings::of(&[("JITSERVER_URL", " "), ("JITSERVER_STRICT", "")]);
        assert_eq!(settings.url, format!("unix://{}", socket::default_path().display()));
        assert_eq!((settings.strict, complaints.len()), (false, 0));
    }

    #[test]
    fn the_report_is_named_after_the_process() {
        let (settings, _) = Settings::of(&[("JITSERVER_REPORT", "r-%p.json")]);
        assert_eq!(settings.report, Some(format!("r-{}.json", std::process::id()).into()));
    }

    #[test]
    fn a_bad_value_is_named() {
        let (settings, complaints) = Settings::of(&[("JITSERVER_STRICT", "yes"), ("JITSERVER_TIMEOUT", "30")]);
        assert_eq!(settings.timeout, DEFAULT_TIMEOUT);
        assert!(complaints[0].starts_with("JITSERVER_STRICT is \"yes\""), "{complaints:?}");
        assert!(complaints[1].starts_with("JITSERVER_TIMEOUT is \"30\""), "{complaints:?}");
    }
}

//! A `jitserver serve` on ports of its own.

use serde_json::Value;

use super::{Process, configure, eventually, jitserver, run};

pub struct Server {
    pub process: Process,
    pub url: String,
    pub admin: String,
}

impl Server {
    pub fn start(settings: &[&str]) -> Self {
        Self::start_at("127.0.0.1:0", settings)
    }

    pub fn start_at(address: &str, settings: &[&str]) -> Self {
        let mut command = jitserver(&["serve", "--listen", address, "--admin-listen", "127.0.0.1:0"]);
        configure(&mut command, &["compiler.verify=true", "log.level=debug"]);
        configure(&mut command, settings);
        let process = Process::start(&mut command);
        let line = process.logged("listening");
        // The same for a line of JSON.
        let line = line.replace("\":\"", "=");
        let field = |name| line.split([' ', '"']).find_map(|word| word.strip_prefix(name)).unwrap().to_owned();
        Self { url: field("url="), admin: field("admin="), process }
    }

    pub fn get(&self, path: &str) -> Result<String, ureq::Error> {
        let request = ureq::get(format!("http://{}{path}", self.admin)).config().proxy(None).build();
        request.call()?.into_body().read_to_string()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&run(&mut jitserver(&["status", "--json", "--admin", &self.admin])).succeeded().stdout)
            .unwrap()
    }

    /// Once all JVMs have gone, and so all that they sent has been counted.
    pub fn final_status(&self) -> Value {
        eventually("the sessions' end", || Some(self.status()).filter(|status| status["sessions"][0].is_null()))
    }

    /// The log's lines for the compilations so far whose method starts so.
    pub fn compilations(&self, method: &str) -> Vec<String> {
        let field = format!("method=\"{method}");
        let log = self.process.stderr();
        log.lines().filter(|line| line.contains(" DEBUG ") && line.contains(&field)).map(String::from).collect()
    }

    pub fn installed(&self, method: &str) -> usize {
        self.compilations(method).iter().filter(|line| line.contains("outcome=installed")).count()
    }
}

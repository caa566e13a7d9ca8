//! `results FROM TO` compiles the recordings in one folder into seeds for the `result` target.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use jitserver_proto::v1::{CompilationResult, compilation_result, server_message};
use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    let [from, to] = &Vec::from_iter(env::args().skip(1))[..] else { return Err("usage: results FROM TO".into()) };
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if let Some(server_message::Message::Result(CompilationResult { result, .. })) =
            jitserver::fuzzing::compile(&fs::read(entry.path())?)?.message
            && let Some(compilation_result::Result::Code(code)) = result
        {
            fs::write(Path::new(to).join(entry.file_name()), code.encode_to_vec())?;
        }
    }
    Ok(())
}

//! What the compiler threads share. Messages are sent under its lock, which gives facts and updates one order.

use std::sync::Arc;

use jitserver_proto::v1::shim_message::Message;
use jitserver_proto::v1::{Code, Fact, LoadedClass, Stub, Update, VmDescription};
use prost::Message as _;
use rustc_hash::FxHashMap;

use crate::check;
use crate::facts::{FactWriter, RequestFacts, SentFacts};
use crate::failure::{Failure, Result};
use crate::ids::Ids;
use crate::resolver::Resolver;
use crate::session::Session;
use crate::vm::{Scope, StubAddress, Task};

#[derive(Default)]
pub struct SessionState {
    pub ids: Ids,
    /// The addresses of all stubs ever installed, by their encoded messages. HotSpot never frees one.
    installed_stubs: FxHashMap<Vec<u8>, StubAddress>,
    /// The session that the rest is about.
    session: u64,
    pub sent: SentFacts,
    stubs: Option<Arc<[StubAddress]>>,
}

impl SessionState {
    pub fn describe(&mut self, scope: &Scope) -> (VmDescription, Vec<Fact>) {
        let mut sent = SentFacts::default();
        let mut request_facts = RequestFacts::default();
        let mut writer = FactWriter::new(scope, &mut self.ids, &mut sent, &mut request_facts);
        let vm = scope.describe(|class| writer.mention_class(class).expect("the boot loader's classes can be read"));
        (vm, writer.finish())
    }

    /// False for a session that a later one has replaced.
    pub fn switch_to(&mut self, session: &Session) -> bool {
        if session.serial > self.session {
            self.session = session.serial;
            self.sent = SentFacts::for_session(&session.welcome, session.skipped.clone());
            self.stubs = None;
        }
        session.serial == self.session
    }

    /// The facts that `write` collects. If it fails they are lost, and the server will ask for them.
    pub fn write_facts<'s, T>(
        &mut self,
        scope: &'s Scope,
        request_facts: &mut RequestFacts,
        write: impl FnOnce(&mut FactWriter<'_, 's>) -> Result<T>,
    ) -> Result<(T, Vec<Fact>)> {
        let mut writer = FactWriter::new(scope, &mut self.ids, &mut self.sent, request_facts);
        let result = write(&mut writer)?;
        Ok((result, writer.finish()))
    }

    /// Sends the classes that have been loaded.
    pub fn catch_up(&mut self, task: &Task, session: &Session, watch_loading: bool) -> Result<()> {
        let loaded = if watch_loading { self.sent.classes.catch_up(task.scope, &mut self.ids)? } else { Vec::new() };
        self.send_update(session, loaded);
        Ok(())
    }

    fn send_update(&mut self, session: &Session, loaded_classes: Vec<LoadedClass>) {
        let update = Update { loaded_classes, ..self.ids.take_retired() };
        if update != Update::default() {
            self.sent.apply(&update, &self.ids);
            session.send(Message::Update(update));
        }
    }

    /// Without a session nobody needs to hear of them.
    pub fn report_retired(&mut self, session: Option<&Session>) {
        match session {
            Some(session) if self.switch_to(session) => self.send_update(session, Vec::new()),
            Some(_) => {}
            None => _ = self.ids.take_retired(),
        }
    }

    /// Sends the ids that were retired on the way, and then the message.
    pub fn send(&mut self, session: &Session, message: Message) {
        self.report_retired(Some(session));
        session.send(message);
    }

    /// The addresses of the session's stubs. None if the code cache has no room for them.
    pub fn stubs(&mut self, scope: &Scope, session: &Session) -> Result<Option<Arc<[StubAddress]>>> {
        if self.stubs.is_none() {
            let addresses = session.welcome.stubs.iter().map(|stub| self.stub(scope, stub));
            self.stubs = addresses.collect::<Result<_>>()?;
        }
        Ok(self.stubs.clone())
    }

    fn stub(&mut self, scope: &Scope, stub: &Stub) -> Result<Option<StubAddress>> {
        let key = stub.encode_to_vec();
        if let Some(&address) = self.installed_stubs.get(&key) {
            return Ok(Some(address));
        }
        let Stub { machine_code, frame_size, sites, .. } = stub.clone();
        let code = Code { machine_code, frame_size, sites, ..Code::default() };
        let installed = check::stub(&mut Resolver::new(scope, &mut self.ids, &[]), &code)
            .and_then(|checked| Ok(scope.install_stub(&stub.name, &checked)?));
        let address = installed.map_err(|failure| match failure {
            Failure::Malformed(reason) => Failure::Malformed(format!("stub {}: {reason}", stub.name)),
            other => other,
        })?;
        if let Some(address) = address {
            self.installed_stubs.insert(key, address);
        }
        Ok(address)
    }
}

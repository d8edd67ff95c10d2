//! Obeys orders, whether or not a job runs.

use jucode_config::redact;
use jucode_protocol::{
    Cell, CellAccepted, CellAuthor, CellStatus, Done, Error, Event, Language, Notebook, NotebookGet, RecoveryAccepted,
    Result, limits,
};
use jucode_store::{blocking, now_ms, random_hex};

use super::{Halt, Job, Runner, Work, cell::Running};
use crate::{
    Asker, CurrentTerms, NewCell, Order,
    book::{Line, Source},
    check_installed, check_known,
    export::export_with,
    installed::LANGUAGES,
    page::{self, Live},
    replay::only_submits,
};

impl Runner {
    /// Returns why the running job is to end, if it is.
    pub(super) async fn obey(&mut self, order: Order) -> Option<Halt> {
        match order {
            Order::Run(cell, terms, held) => self.take_cell(*cell, terms, held).await,
            Order::Recover(language, reply, terms, held) => {
                let languages = language.map_or(LANGUAGES.into(), |only| vec![only]);
                let (session, execution_id) = (self.setting.session.clone(), format!("e-{}", random_hex(8)));
                let checked = self.check_recovery(&languages).await;
                if checked.is_ok() {
                    self.queue.push_back(Job { work: Work::Recovery(execution_id.clone(), languages), terms, held });
                }
                self.answer(reply, checked.map(|()| RecoveryAccepted { session, execution_id })).await;
            }
            Order::Interrupt(id, reply) if self.owner.as_ref() == Some(&id) => {
                self.answer(reply, Ok(Done {})).await;
                return Some(Halt::Interrupt);
            }
            Order::Interrupt(id, reply) => {
                let at = self.queue.iter().position(|job| job.id() == id);
                if let Some(job) = at.and_then(|at| self.queue.remove(at)) {
                    self.answer(reply, Ok(Done {})).await;
                    self.withdraw(job).await;
                } else {
                    let (home, session) = (self.setting.site.home.clone(), self.setting.session.clone());
                    let known = blocking(move || check_known(&home, &session, &id)).await;
                    self.answer(reply, known.map(|()| Done {})).await;
                }
            }
            Order::InterruptOwner => return self.owner.as_ref().map(|_| Halt::Interrupt),
            Order::Restart(language, reply) => {
                self.answer(reply, Ok(Done {})).await;
                return self.restart(language).await;
            }
            Order::Get(op, reply) => {
                let page = self.page(op).await;
                self.answer(reply, page).await;
            }
            Order::Export(reply) => {
                let (home, session) = (self.setting.site.home.clone(), self.setting.session.clone());
                let open = self.open_cells();
                let file = blocking(move || export_with(&home, session, open)).await;
                self.answer(reply, file).await;
            }
        }
        None
    }

    async fn take_cell(&mut self, new: NewCell, terms: CurrentTerms, held: Box<dyn Send + Sync>) {
        let NewCell { cell, execution_id, language, code, asker } = new;
        let (author, dedupe_key, reply, done) = match asker {
            Asker::Person(key, reply) => (CellAuthor::User, key, Some(reply), None),
            Asker::Agent(done) => (CellAuthor::Agent, None, None, Some(done)),
        };
        let session = self.setting.session.clone();
        if let Some((cell, execution_id)) = dedupe_key.as_ref().and_then(|key| self.keys.get(key)).cloned()
            && let Some(reply) = reply
        {
            return self.answer(reply, Ok(CellAccepted { session, cell, execution_id, duplicate: true })).await;
        }

        let accepted =
            CellAccepted { session, cell: cell.clone(), execution_id: execution_id.clone(), duplicate: false };
        let hidden = author == CellAuthor::Agent && language == Language::Python && only_submits(&code);
        let source = Source { cell, execution_id, language, code, author, at: now_ms(), dedupe_key, hidden };
        let shown = Source { code: redact(&source.code).into_owned(), ..source.clone() };
        let admitted = self.admit(shown.clone()).await;
        if let Some(reply) = reply {
            self.answer(reply, admitted.clone().map(|()| accepted)).await;
        }
        if let Err(error) = admitted {
            return drop(done.map(|done| done.send(Err(error))));
        }
        if !hidden {
            self.emit(Event::CellQueued(shown.to_cell(CellStatus::Queued, Vec::new()))).await;
        }
        self.queue.push_back(Job { work: Work::Cell(source, done), terms, held });
    }

    async fn admit(&mut self, source: Source) -> Result<()> {
        self.check_room()?;
        self.check_kernel(source.language).await?;
        let key = source.dedupe_key.clone().map(|key| (key, (source.cell.clone(), source.execution_id.clone())));
        self.write(|writer| writer.commit(&Line::Queued(source))).await?;
        self.keys.extend(key);
        self.sync_at = None;
        Ok(())
    }

    async fn check_recovery(&mut self, languages: &[Language]) -> Result<()> {
        self.check_room()?;
        for &language in languages {
            if self.status(language).recoverable {
                self.check_kernel(language).await?;
            }
        }
        Ok(())
    }

    fn check_room(&self) -> Result<()> {
        match self.queue.len() < limits::QUEUED_MESSAGES {
            true => Ok(()),
            false => Err(Error::rate_limited(format!("at most {} cells may wait", limits::QUEUED_MESSAGES))),
        }
    }

    async fn check_kernel(&mut self, language: Language) -> Result<()> {
        if self.slots[language as usize].is_on() {
            return Ok(());
        }
        let site = self.setting.site.clone();
        blocking(move || check_installed(language, &site.home, &site.cwd)).await
    }

    /// Ends a job that has not begun.
    pub(super) async fn withdraw(&mut self, Job { work, held, .. }: Job) {
        match work {
            Work::Cell(source, done) => self.withdraw_cell(source, done, held).await,
            Work::Recovery(id, languages) => self.withdraw_recovery(id, &languages, held).await,
        }
    }

    /// The cells that wait or run, which the log alone can't tell from those that were cut off.
    fn open_cells(&self) -> Vec<Cell> {
        let waiting = self.queue.iter().filter_map(|job| match &job.work {
            Work::Cell(source, _) => Some(source.to_cell(CellStatus::Queued, Vec::new())),
            Work::Recovery(..) => None,
        });
        let mut open: Vec<_> = waiting.chain(self.running.as_ref().map(Running::to_cell)).collect();
        open.iter_mut().for_each(|cell| cell.code = redact(&cell.code).into_owned());
        open
    }

    async fn page(&mut self, op: NotebookGet) -> Result<Notebook> {
        self.show_outputs().await;
        let live = Live { open: self.open_cells(), kernels: LANGUAGES.map(|language| self.status(language)).into() };
        let site = self.setting.site.clone();
        blocking(move || page::read_with(&site.home, &site.cwd, op, Some(live))).await
    }
}

//! A plan's way from its draft to a person's decision, and the steps that the model keeps.

use jucode_engine::{Input, Origin, Record};
use jucode_protocol::{
    ApprovalMode, ApprovePlan, Done, Error, Event, Op, PlanDecision, PlanStatus, PlanStep, ProposedPlan, Result,
};
use jucode_store::random_hex;

use super::{Actor, queue::check_message, turn::new_execution_id};

impl Actor {
    pub(super) fn keep_steps(&mut self, plan: Vec<PlanStep>) {
        self.recorder.note(Record::PlanSteps { plan: plan.clone() });
        self.stream.emit(Event::Plan { plan });
    }

    /// Keeps the whole of the draft that this event adds to, for a snapshot.
    pub(super) fn extend_plan_draft(&mut self, event: &Event) {
        match (self.plan_draft.as_deref_mut(), event) {
            (
                Some(Event::PlanDraft { id, title, append }),
                Event::PlanDraft { id: same, title: newer, append: more },
            ) if id == same => {
                title.clone_from(newer);
                append.push_str(more);
            }
            _ => self.plan_draft = Some(Box::new(event.clone())),
        }
    }

    pub(super) async fn propose_plan(&mut self, title: String, markdown: String) -> Result<()> {
        let id = match self.plan_draft.take().map(|draft| *draft) {
            Some(Event::PlanDraft { id, .. }) => id,
            _ => format!("plan-{}", random_hex(6)),
        };
        if let Some(earlier) = self.recorder.state.board.plan.clone() {
            self.settle_plan(*earlier, PlanStatus::Revising, None).await?;
        }
        self.recorder.commit(Record::PlanProposed { id, title, markdown }).await?;
        self.recorder.state.board.plan_event().into_iter().for_each(|plan| self.stream.emit(plan));
        Ok(())
    }

    pub(super) async fn approve_plan(&mut self, op: ApprovePlan) -> Result<Done> {
        self.check_ability(ApprovePlan::NAME)?;
        self.reopen().await?;
        self.check_not_held("no plan is answered here")?;
        let plan = self.pending_plan(&op.plan)?;
        let feedback = op.feedback.as_deref().map(str::trim).filter(|feedback| !feedback.is_empty());
        let (status, mode, mut text) = match (op.decision, op.mode.unwrap_or(ApprovalMode::AutoEdit), feedback) {
            (PlanDecision::Approve, ApprovalMode::Plan, _) => {
                return Err(Error::bad_request("a plan can't be carried out in the mode `plan`"));
            }
            (PlanDecision::Approve, mode, remark) => {
                let remark = remark.map(|remark| format!("\n\n{remark}")).unwrap_or_default();
                (PlanStatus::Approved, mode, format!("I approve the plan “{}”. Carry it out.{remark}", plan.title))
            }
            (PlanDecision::Revise, _, None) => return Err(Error::bad_request("`revise` needs `feedback`")),
            (PlanDecision::Revise, _, Some(feedback)) => {
                let text = format!("Revise the plan “{}”, and propose it again:\n\n{feedback}", plan.title);
                (PlanStatus::Revising, ApprovalMode::Plan, text)
            }
        };
        check_message(&text, 0, None)?;
        self.check_fits(&text)?;
        self.check_queue_room()?;
        // As part of a request, the plan outlasts every compaction of the work on it.
        let with_plan = format!("{text}\n\n{}", plan.markdown);
        if status == PlanStatus::Approved && self.check_fits(&with_plan).is_ok() {
            text = with_plan;
        }
        let execution_id = new_execution_id();
        let message = Input::new(execution_id, text, Origin::Person);
        self.mark_unfinished().await?;
        self.settle_plan(plan, status, Some((mode, message))).await?;
        self.active = true;
        if self.mode != mode {
            self.enter_mode(mode);
        }
        Ok(Done {})
    }

    fn pending_plan(&self, id: &str) -> Result<ProposedPlan> {
        let board = &self.recorder.state.board;
        match (board.plan.as_deref().filter(|plan| plan.id == id), board.decided.get(id)) {
            (Some(plan), _) => Ok(plan.clone()),
            (None, Some(PlanStatus::Approved)) => Err(Error::conflict("that plan was already approved")),
            (None, Some(_)) => Err(Error::conflict("that plan was sent back, or replaced by a newer one")),
            (None, None) => Err(Error::not_found("no plan with that id waits in this conversation")),
        }
    }

    async fn settle_plan(
        &mut self,
        plan: ProposedPlan,
        status: PlanStatus,
        next: Option<(ApprovalMode, Input)>,
    ) -> Result<()> {
        let (mode, message) = next.unzip();
        self.recorder.commit(Record::PlanDecided { id: plan.id.clone(), status, mode, message }).await?;
        self.stream.emit(Event::ProposedPlan(ProposedPlan { status, ..plan }));
        Ok(())
    }
}

//! What the daemon writes to a session at each step of the gate.

use jucode_protocol::{GateStage, Lang, Requirement};

struct Phrases {
    requirement: &'static str,
    progress: &'static str,
    added: &'static str,
    understand: &'static str,
    plan: &'static str,
    go: &'static str,
}

const EN: Phrases = Phrases {
    requirement: "Requirement",
    progress: "Progress so far, from earlier sessions:",
    added: "The user adds:",
    understand: "Change nothing yet: this session is read-only until I confirm. Look at what you need, then explain \
        your understanding: the goal, the scope, your assumptions, your open questions, and whether the work is worth \
        doing. Then stop.",
    plan: "Your understanding is confirmed. The session is still read-only. Write an implementation plan as your \
        reply: the steps, the files that each touches, the risks, and how you will check the result. Then stop.",
    go: "Confirmed, and the session is no longer read-only. Do the work as agreed, check it, and end with what you \
        did and what is left.",
};

const ZH: Phrases = Phrases {
    requirement: "需求",
    progress: "此前会话的进展：",
    added: "用户补充：",
    understand: "先不要做任何改动：在我确认之前，本会话是只读的。请查看所需的内容，然后说明你的理解：目标、范围、你的假设、\
        待澄清的问题，以及这件事是否值得做。说完就停下。",
    plan: "你的理解已确认。本会话仍是只读的。请在回复中写出实施计划：步骤、每一步涉及的文件、风险，以及如何验证结果。写完就停下。",
    go: "已确认，本会话不再只读。请按商定的内容开始工作并验证，最后说明做了什么、还剩什么。",
};

pub(super) fn for_stage(stage: GateStage, it: &Requirement, added: Option<&str>, lang: Lang) -> String {
    let phrases = if lang == Lang::En { &EN } else { &ZH };
    let heading = format!("[{} {}]", phrases.requirement, it.id);
    let mut parts = match stage {
        GateStage::Understand => {
            let record = it.progress.as_ref().and_then(|progress| serde_json::to_string(progress).ok());
            let progress = record.map(|record| format!("{}\n{record}", phrases.progress));
            let asked = phrases.understand.to_owned();
            [format!("{heading}\n{}", it.text)].into_iter().chain(progress).chain([asked]).collect()
        }
        GateStage::Plan => vec![format!("{heading}\n{}", phrases.plan)],
        GateStage::Go => vec![format!("{heading}\n{}", phrases.go)],
    };
    parts.extend(added.map(|added| format!("{}\n{added}", phrases.added)));
    parts.join("\n\n")
}

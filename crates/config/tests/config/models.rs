use jucode_config::Config;
use jucode_protocol::Tokens;

use crate::Fixture;

fn config(title_model: &str) -> Config {
    let file = serde_json::json!({
        "model": "big",
        "title_model": title_model,
        "reasoning_effort": "xhigh",
        "compaction_threshold_percent": 50,
        "context_window_overrides": {"small": 9000},
        "models": [
            {"name": "big", "context_window": 1000, "reasoning_efforts": ["low", "high"],
             "input_cost": 2, "cached_input_cost": 0.5, "output_cost": 10},
            {"name": "small", "context_window": 500, "max_output_tokens": 0, "input_cost": 0, "output_cost": 0},
        ],
    });
    Fixture::with_config(file.to_string()).load(&[]).unwrap()
}

#[test]
fn limits_come_from_overrides_then_rows_then_the_family() {
    let limits = ["big", "small", "claude-opus-5", "unknown"].map(|name| config("").model(Some(name)));
    let limits = limits.map(|model| (model.context_window, model.context_limit));
    assert_eq!(limits, [(1_000, 500), (9_000, 4_500), (200_000, 100_000), (128_000, 64_000)]);
}

#[test]
fn the_effort_is_the_nearest_that_the_model_takes() {
    let efforts = ["big", "small", "gpt-5.4", "gpt-4.1"].map(|name| config("").model(Some(name)).reasoning_effort);
    assert_eq!(efforts, [Some("high".into()), None, Some("xhigh".into()), None]);
}

#[test]
fn titles_fall_back_to_the_main_model_at_a_low_effort() {
    assert_eq!(config("small").title_model().name, "small");
    let fallback = config("unlisted").title_model();
    assert_eq!((fallback.name.as_str(), fallback.reasoning_effort.as_deref()), ("big", Some("low")));
}

#[test]
fn cached_tokens_cost_less_and_unknown_prices_give_no_cost() {
    let tokens = Tokens {
        input_tokens: 3_000_000,
        cached_input_tokens: 2_000_000,
        output_tokens: 1_000_000,
        reasoning_tokens: 500_000,
        ..Tokens::default()
    };
    assert_eq!(config("").model(None).cost_usd(&tokens), Some(13.0));
    assert_eq!(config("").model(Some("small")).cost_usd(&tokens), None);
}

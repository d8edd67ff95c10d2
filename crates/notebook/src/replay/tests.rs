use jucode_protocol::Language::{Python, R};

use super::*;

/// Each cell comes with the words that the reason for leaving it out must have; none if it is to run.
#[track_caller]
fn check(language: Language, newer: &[&str], cells: &[(&str, &str)]) {
    let mut replay = Replay::new(language, newer.iter().copied());
    for (code, expected) in cells {
        let cell = replay.read(code);
        let doubt = replay.doubt(&cell);
        let is_right = doubt.as_ref().map_or(expected.is_empty(), |it| !expected.is_empty() && it.contains(expected));
        assert!(is_right, "{code}: {doubt:?}");
        replay.note(cell, doubt.is_none());
    }
}

#[test]
fn ordinary_analysis_runs_again() {
    let python = [
        "import os, pandas as pd\nimport matplotlib.pyplot as plt\nfrom math import (sqrt,\n floor)\n%matplotlib inline",
        "df = pd.read_csv('sales.csv', sep=',')  # os.remove('x')\ndf['net'] = df.price * 0.8",
        "def twice(x):\n    '''Not open(x).'''\n    return [2 * i for i in x]\nys = twice(df.net); ys.append(1)",
        "print(f'{df.net.mean():.2f} {{}} {len(ys)!r}', 5 % 2)\ndf.groupby('m').net.sum().plot()",
    ];
    check(Python, &[], &python.map(|code| (code, "")));
    let r = [
        "library(stats)\nd <- read.csv('sales.csv')",
        "twice <- function(x) {\n  x * 2\n}\nd$net = twice(d$price) %% 7",
        "if (nrow(d) > 0) plot(d$net)\nfit <-\n  stats::lm(net ~ price, data = d)",
    ];
    check(R, &[], &r.map(|code| (code, "")));
}

#[test]
fn what_reaches_out_or_varies_does_not() {
    for (code, reason) in [
        ("open('f', 'a').write('x')", "`open`"),
        ("list(map(open, names))", "`open`"),
        ("import os as o\no.rename('a', 'b')", "`o`"),
        ("from os import remove\nremove('a')", "`remove`"),
        ("from numpy import save as sum\nsum('f', 1)", "`sum`"),
        ("import my_module", "`my_module`"),
        ("x = np.random.rand(3)", "`random`"),
        ("pd.read_csv('http://localhost/x.csv')", "network"),
        ("pd.Timestamp('now')", "time"),
        ("print(f'{send(1)}')", "`send`"),
        ("!ls", "shell"),
        ("files = %sx ls", "magic"),
        ("steps[0]()", "does not name"),
        ("x = 'never ends", "can't be judged"),
        ("@remote\ndef f(): pass", "`remote`"),
    ] {
        check(Python, &[], &[(code, reason)]);
    }
    for (code, reason) in [
        ("cat(1, file = 'f')", "`file`"),
        ("x <- sapply(1:3, runif)", "`runif`"),
        ("d %>% upload", "`upload`"),
        ("httr::head('x')", "`httr`"),
        ("`system`('ls')", "`system`"),
        ("a %send% b", "`%send%`"),
    ] {
        check(R, &[], &[(code, reason)]);
    }
}

#[test]
fn a_cell_that_needs_what_was_left_out_is_left_out() {
    let cells = [
        ("import random\nx, xs, df = 1, [1, 2], 3\ndef f(): return x", ""),
        ("x = random.random()", "`random`"),
        ("y = x + 1", "needs `x`"),
        ("x += 1", "needs `x`"),
        ("if df: x = 2\nz = x", "needs `x`"),
        ("f()", "needs `x`"),
        ("df.to_csv('out.csv')", "writes"),
        ("print(df)", ""),
        ("scramble(xs)", "`scramble`"),
        ("xs[0]", "needs `xs`"),
        ("x = 5\nw = x", ""),
        ("print(x, w)", ""),
        ("import math\nopen('f')", "`open`"),
        ("math.sqrt(2)", "needs `math`"),
        ("exec('w = 0')", "anything"),
        ("w", "needs `w`"),
    ];
    check(Python, &[], &cells);
    check(R, &[], &[("runif(1) -> x", "`runif`"), ("x <-\n  x + 1", "needs `x`"), ("x <- 1", ""), ("x", "")]);
}

#[test]
fn nothing_that_a_newer_cell_set_is_overwritten() {
    let cells = [("import math\na = 1", ""), ("x = 1", "newer cell"), ("b = x", "needs `x`")];
    check(Python, &["import math\nx = 2"], &cells);
}

#[test]
fn only_a_lone_submission_is_hidden() {
    let codes = ["# done\nhost.submit_output({'a': f(1),\n 'b': ')'})\n", "x = 1\nhost.submit_output(x)", "print(1)"];
    assert_eq!(codes.map(only_submits), [true, false, false]);
}

#[test]
fn any_piece_of_any_cell_can_be_read() {
    let code = "from . import 好 as\nx: é = f'''{a!r:{w}}}{'}\\'' `q` %in% r\"(\" ->> {[)}; \\\n import ,";
    let ends = || code.char_indices().map(|(at, _)| at);
    for (start, end) in ends().flat_map(|start| ends().filter(move |end| *end > start).map(move |end| (start, end))) {
        for language in [Python, R] {
            let cell = reading::read(language, &code[start..end]);
            assert!(cell.renews.iter().all(|name| cell.sets.contains(name) || cell.imports.contains(name)));
        }
    }
}

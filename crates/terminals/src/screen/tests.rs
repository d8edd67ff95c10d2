use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const SIZE: Size = Size { cols: 20, rows: 6 };

/// A shell's history, then a full-screen program that uses margins and a saved cursor, then the shell again.
const SESSION: &str = concat!(
    "\x1b]0;项目\x07one\r\n\x1b[41mtwo\r\nthree\x1b[m\r\n\r\na line that is longer than the screen\r\n",
    "\x1b[1;32m四五六\x1b[m\r\n7\r\n8\r\nexactly twenty cells\r\n\x1b[?2004h$ edit é🙂\r\n",
    "\x1b[?1049h\x1b[?1h\x1b=\x1b[?1002;1006;1004h\x1b[>4;2m\x1b[>1u\x1b[?25l\x1b[5 q\x1b[H\x1b[2J",
    "\x1b(0lqqk\x1b(B\x1b[6;1H\x1b[7mstatus\x1b[m\x1b[2;5r\x1b[3;4H\x1b7\x1b[5;1Ha\r\nb\x1bEc\x1b8saved",
    "\x1b[?6h\x1b[2;2Hinside\x1b[?6l\x1bP+q544e\x1b\\\x1b[4;18H\x1b[Z\x1b[38;2;1;2;3mtab\x1b[m",
    "\x1b[r\x1b[<u\x1b[>4;m\x1b[?1002;1006;1004l\x1b[?1l\x1b>\x1b[?25h\x1b[?1049l$ done",
);

fn fed(output: &[&[u8]]) -> Screen {
    let mut screen = Screen::new(SIZE);
    output.iter().for_each(|bytes| screen.feed(bytes));
    screen
}

fn lines(screen: &Screen) -> Vec<String> {
    let mut copy = screen.parser.screen().clone();
    let mut lines = Vec::new();
    for above in (1..=copy.scrollback_len()).rev() {
        copy.set_scrollback(above);
        lines.extend(copy.rows(0, screen.size.cols).next());
    }
    lines.extend(screen.parser.screen().rows(0, screen.size.cols));
    lines
}

fn assert_same(restored: &Screen, original: &Screen, cut: usize) {
    let seen = |screen: &Screen| (lines(screen), screen.parser.screen().state_formatted());
    assert_eq!(seen(restored), seen(original), "cut at {cut}");
    assert_eq!(restored.parser.callbacks(), original.parser.callbacks(), "cut at {cut}");
}

#[test]
fn a_client_that_attaches_at_any_byte_sees_what_one_that_stayed_sees() {
    let output = SESSION.as_bytes();
    for cut in 0..=output.len() {
        let mut original = fed(&[&output[..cut]]);
        let mut restored = fed(&[b"left over\x1b[?1049h\x1b[?1004h\x1b[3", &original.restore()]);
        for next in output[cut..].chunks(16) {
            assert_same(&restored, &original, cut);
            original.feed(next);
            restored.feed(next);
        }
        assert_same(&restored, &fed(&[output]), cut);
    }
}

#[test]
fn sequences_that_vt100_lacks_are_drawn() {
    let screen = fed(&[b"\x1b(0lqk\x1b(Bq\x1bEa\x1bDb\x1b[s\x1b[4;12H\x1b[Zc\x1b[ud"]);
    assert_eq!(lines(&screen)[..4], ["┌─┐q", "a", " bd", "        c"]);
}

#[test]
fn the_alternate_screen_starts_where_the_cursor_was() {
    assert_eq!(lines(&fed(&[b"$ less\r\n\x1b[?1049htext"]))[..2], ["", "text"]);
}

#[test]
fn rows_that_scrolling_uncovers_take_the_background() {
    let coloured = |scroll: &str| {
        let screen = fed(&[b"\x1b[2;5r\x1b[44m", scroll.as_bytes()]);
        let is_blue = |row: &u16| screen.parser.screen().cell(*row, 9).unwrap().bgcolor() == vt100::Color::Idx(4);
        (0..SIZE.rows).filter(is_blue).collect::<Vec<_>>()
    };
    assert_eq!(coloured("\x1b[4Ha\nb\nc"), [4]);
    assert_eq!(coloured("\x1b[2H\x1bM"), [1]);
    assert_eq!(coloured("\x1b[3H\x1b[2L"), [2, 3]);
    assert_eq!(coloured("\x1b[2H\x1b[2M"), [3, 4]);
    assert_eq!(coloured("\x1b[S"), [4]);
    assert_eq!(coloured("\x1b[4H\x1b[T"), [1]);
}

#[test]
fn a_new_width_wraps_lines_and_loses_none() {
    for (enter, leave) in [("", ""), ("\x1b[?1049hfull screen", "\x1b[?1049l")] {
        let mut screen = fed(&[b"0123456789abcdefghijKLM\r\n$ ", enter.as_bytes()]);
        screen.resize(Size { cols: 10, rows: 3 });
        screen.feed(format!("{leave}x").as_bytes());
        assert_eq!(lines(&screen), ["0123456789", "abcdefghij", "KLM", "$ x"]);
        screen.resize(Size { cols: 30, rows: 3 });
        screen.feed(b"y");
        assert_eq!(lines(&screen), ["0123456789abcdefghijKLM", "$ xy", ""]);
    }
}

#[test]
fn endless_output_takes_bounded_memory() {
    let mut screen = fed(&["line\r\n".repeat(3 * SCROLLBACK_ROWS).as_bytes(), b"\x1b]52;c;"]);
    (0..100).for_each(|_| screen.feed(&[b'A'; 1000]));
    assert_eq!(lines(&screen).len(), SCROLLBACK_ROWS + usize::from(SIZE.rows));
    let restore = screen.restore();
    assert!(restore.len() < 16 << 10);
    assert_eq!(lines(&fed(&[&restore, b"AAAA\x07after"])).last().unwrap(), "after");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_screen_is_usable_after_any_bytes(
        junk in prop::collection::vec(prop::sample::select(&b"\x1b\x1b\x1b[[[]?;0169HJLMPbhlr(\n\x07\xe9\xa1\xb9\xff"[..]), 0..200),
        cols in 2..30_u16,
        rows in 2..10_u16,
    ) {
        let mut screen = fed(&[&junk]);
        screen.resize(Size { cols, rows });
        prop_assert!(screen.restore().starts_with(b"\x1bc"));
        screen.feed(b"\x1bcok");
        prop_assert_eq!(&lines(&screen)[0], "ok");
    }
}

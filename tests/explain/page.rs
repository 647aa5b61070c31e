//! The page, in headless Chromium.

use std::fs;
use std::process::Command;

use crate::dut::{replay, ties_away};

/// Moves the pointer over each element, and notes the text and the colour that it has.
const PROBE: &str = r#"<script>
const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
const size = canvas.width / 128, detail = () => document.querySelector(".detail").textContent;
const notes = [[0, 1], [126, 122], [127, 5]].map(([row, col]) => {
  const [x, y] = [(col + 0.5) * size, (row + 0.5) * size];
  const colour = canvas.getContext("2d").getImageData(x, y, 1, 1).data.join();
  canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: box.left + x, clientY: box.top + y }));
  return `${detail()}\ncolour ${colour}`;
});
document.querySelector("button").click();
document.body.textContent = [...notes, `next ${detail()}`, document.body.innerText].join("\n");
</script>"#;

#[test]
fn a_64_kib_tile_answers_the_pointer_and_user_text_stays_text() {
    let name = "</title></script><script>document.write(6*7)</script><b>&amp;";
    let (folder, mismatches) = ties_away(&format!("test='{name}'"), 128);
    let path = folder.path().join("page.html");
    assert_eq!(replay(fs::read(mismatches).unwrap(), &["--html", path.to_str().unwrap()]).0, 1);
    let page = fs::read_to_string(&path).unwrap();
    assert!(page.len() < 2 << 20 && !page.contains("src=") && !page.contains("href="));
    fs::write(&path, page + PROBE).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    // Chromium does not start as root with its sandbox.
    chromium.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let output = chromium.arg(&path).output().expect("chromium is installed");
    let text = html_escape::decode_html_entities(str::from_utf8(&output.stdout).unwrap());
    for words in [
        "[0,1] at 0x4: equal\nexpected 0x00000000 (0)\nactual   0x00000000 (0)\nfrom     t#1 = 0x3e800000 (0.25)\ncolour 226,240,230",
        "[126,122] at 0xfde8: wrong, 1 ulp\nexpected 0x00000fde (4062)\nactual   0x00000fdf (4063)",
        "(4062.5)\ncolour 245,166,35",
        "[127,5] at 0xfe14: don't-care, padding",
        "next [0,2] at 0x8: wrong",
        "1 ulp: 2032",
        "likely cause: rounding=RNA",
        "BSTART.TEPL TCVT, FP32",
        &format!("linx-0.56, test {name}"),
    ] {
        assert!(
            text.contains(words),
            "{words:?} is not in {:.3000}",
            text.split_once("<body").unwrap().1
        );
    }
}

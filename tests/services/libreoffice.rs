//! Exports that LibreOffice Calc has opened, kept as a workbook, and saved as CSV again.

use std::fs;

use crate::support::Machine;
use crate::team::{by_id, import, members, runs_of};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// `language` is a Windows language code; `delimiter` and `charset` are those of the saved file.
fn round_trip(locale: &str, language: u32, delimiter: u8, charset: u32) -> [Vec<u8>; 3] {
    let (members, desk) = (members(), Machine::new());
    for (member, name) in members.iter().zip(NAMES) {
        desk.write(format!("{name}.csv"), member.ok(&["export"]));
    }
    desk.write(
        ".config/libreoffice/4/user/registrymodifications.xcu",
        format!(
            r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
            <prop oor:name="ooSetupSystemLocale"><value>{locale}</value></prop></item></oor:items>"#
        ),
    );
    let convert = |args: &[&str], extension: &str| {
        let mut soffice = desk.command("soffice", &[&["--headless"], args].concat());
        soffice.env("PATH", std::env::var_os("PATH").unwrap()).current_dir(desk.home());
        let output = soffice.args(NAMES.map(|name| format!("{name}.{extension}"))).output();
        assert!(output.expect("LibreOffice's soffice must be on the PATH").status.success());
    };
    // It is asked to detect dates and other special numbers, and to evaluate formulas.
    let opening = format!("--infilter=CSV:44,34,76,1,,{language},false,true,false,false,false,0,true");
    convert(&[&opening, "--convert-to", "ods"], "csv");
    let saving =
        format!("csv:Text - txt - csv (StarCalc):{delimiter},34,{charset},1,,{language},false,false,true");
    convert(&["--convert-to", &saving, "--outdir", "saved"], "ods");

    let files = NAMES.map(|name| fs::read(desk.home().join(format!("saved/{name}.csv"))).unwrap());
    let lead = Machine::new();
    import(&lead, &files);
    assert_eq!(by_id(lead.runs(&[])), runs_of(&members));
    for (member, user) in members.iter().zip(["ann@example.com", "björn", "007"]) {
        assert!(lead.ok(&["export", "--user", user]) == member.ok(&["export"]), "{user}");
    }
    files
}

#[test]
fn an_english_calc_changes_cells_but_not_the_result() {
    let [_, awkward, _] = round_trip("en-US", 1033, b',', 76).map(|file| String::from_utf8(file).unwrap());
    assert!(awkward.contains(",shop,3.1,") && awkward.contains(",shop,TRUE,"), "{awkward}");
    assert!(awkward.contains(",shop,'=1+1,"), "{awkward}");
}

#[test]
fn a_german_calc_with_a_windows_code_page_changes_cells_but_not_the_result() {
    let [_, awkward, _] = round_trip("de-DE", 1031, b';', 1);
    assert!(str::from_utf8(&awkward).is_err());
    let awkward = String::from_utf8_lossy(&awkward);
    assert!(awkward.contains(";shop;7;") && awkward.contains(";shop;01.02.03;"), "{awkward}");
}

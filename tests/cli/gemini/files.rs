use super::*;

fn built() -> Chat {
    Chat::new("s").command("kit:build").reply(5).tool("read_file", json!({})).reply(6)
}

#[test]
fn a_document_that_was_resumed_as_lines_counts_once() {
    let resumed = built().resumed().user("more").reply(7);
    let machine = Machine::new();
    machine.write(built().path.trim_end_matches('l'), built().document());
    let before = machine.runs(&[]);
    machine.write(&resumed.path, jsonl(&resumed.lines));
    let after = machine.runs(&[]);
    assert_eq!(columns(&after, "calls output"), json!([[2, 11], [1, 7]]));
    assert_eq!(before, after[..1]);
}

#[test]
fn an_imported_run_stays_in_its_own_session() {
    let mut copy = Chat::at("a", "session-1772359260000-a.jsonl".into(), "main", 60);
    copy.lines.extend_from_slice(&built().lines[1..]);
    let copy = copy.resumed().user("another way").reply(7);
    assert_eq!(read(&[&built(), &copy], "session output"), json!([["s", 11], ["a", 7]]));
}

#[test]
fn a_whole_history_adds_only_what_is_new_in_it() {
    let history = |chat: &Chat, from: usize| json!({"$set": {"messages": chat.lines[from..]}});
    let longer = built().command("test").reply(7).tool("read_file", json!({}));
    let expected = json!([["kit:build", 11], ["test", 15]]);
    for from in [1, 4, 6] {
        let repeated = longer.clone().line(history(&longer, from)).reply(8);
        assert_eq!(read(&[&repeated], "command output"), expected, "{from}");
    }
    let only = Chat::new("s").line(history(&longer, 1)).wait(60).reply(8);
    assert_eq!(read(&[&only], "command output"), expected);
}

#[test]
fn an_earlier_message_that_is_written_again_stays_in_its_run() {
    let chat = built().command("test").line(built().lines[3].clone()).reply(7).line(built().lines[4].clone());
    assert_eq!(read(&[&chat], "command output"), json!([["kit:build", 11], ["test", 7]]));
}

#[test]
fn sessions_are_found_in_the_sandbox_a_moved_home_and_a_file_set_aside() {
    let (chat, moved) = (built(), Machine::new());
    let elsewhere = moved.home().join("elsewhere");
    for (machine, path) in [
        (Machine::new(), format!(".cache/{}", chat.path)),
        (Machine::new(), format!("{}.unreadable-1772359260000", chat.path)),
        (moved.env("GEMINI_CLI_HOME", elsewhere.to_str().unwrap()), format!("elsewhere/{}", chat.path)),
    ] {
        machine.write(&path, jsonl(&chat.lines));
        assert_eq!(columns(&machine.runs(&[]), "project output"), json!([["shop", 11]]), "{path}");
    }
}

#[test]
fn the_project_is_the_repository_of_the_folder_beside_the_chats() {
    let machine = machine(&[&built()]);
    machine.write("garden/.git/HEAD", "ref: refs/heads/main\n");
    let folder = machine.write("garden/shop/a.py", "").with_file_name("");
    machine.write(format!("{PROJECT}/.project_root"), folder.to_str().unwrap());
    machine.write(format!("{PROJECT}/logs.json"), "[]");
    machine.write(format!("{PROJECT}/tool-outputs/session-s/session-1.json"), "[]");
    assert_eq!(machine.run(&["scan"]).stderr, "");
    assert_eq!(columns(&machine.runs(&[]), "project"), json!([["garden"]]));
}

#[test]
fn one_file_brings_its_subagents_and_is_known_under_any_name() {
    let agent = Chat::new("s").wait(2).agent("khd6ce").reply(20);
    let machine = machine(&[&built(), &agent, &Chat::new("t").user("other").reply(1)]);
    for (file, output) in [
        (machine.home().join(built().path), 31),
        (machine.write("mail/chat.txt", jsonl(&built().lines)), 11),
        (machine.write("mail/older.txt", built().document()), 11),
    ] {
        let runs = machine.runs(&["--from", file.to_str().unwrap()]);
        assert_eq!(columns(&runs, "client output"), json!([["gemini", output]]));
    }
}

#[test]
fn usage_of_an_unknown_shape_is_said_and_the_rest_is_read() {
    let chat = built().reply(1).with("tokens", json!({"promptTokenCount": 9})).reply(100);
    for (path, text) in
        [(&*chat.path, jsonl(&chat.lines)), (chat.path.trim_end_matches('l'), chat.document())]
    {
        let machine = Machine::new();
        machine.write(path, text);
        assert!(machine.run(&["scan"]).stderr.contains("session-2026-03-01T10-00-s.json"), "{path}");
        assert_eq!(columns(&machine.runs(&[]), "output"), json!([[111]]));
    }
}

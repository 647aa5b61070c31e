//! The header, the groups, the registers, the predicate and the limits.

use crate::rig::{Rig, elements, known, vpar};

/// Stores `source` as each lane's word of the result.
fn keep(source: &str) -> String {
    format!("v.swi.local {source}, [to, lc0<<2, 0]")
}

#[test]
fn both_groupings_give_each_combination_of_counters_one_lane() {
    // Each lane stores its counters, and how many lanes its group has.
    let body = "v.madd lc2.uh, lb1.uh, lc1.uh, ->vt.w; v.madd vt#1.uw, lb0.uh, lc0.uh, ->vt.w; \
                v.add lc0.uh, lc1.uh<<8, ->vu.w; v.add vu#1.uw, lc2.uh<<16, ->vu.w; \
                l.bcnt p, 0, 64, ->t.w; v.add vu#1.uw, t#1.uw<<24, ->vu.w; \
                v.sw.local vu#1.uw, [to, vt#1.uw<<2]";
    for kind in ["BSTART.VPAR VS8", "BSTART.MSEQ VS16", "C.BSTART.VSEQ", "C.BSTART.MPAR"] {
        for (attributes, inner, groups) in
            [("", 70, 12), ("B.CATR dr;", 70, 7), ("", 1, 6), ("B.CATR dr;", 11, 2)]
        {
            let header = format!(
                "{kind}; {attributes} C.B.DIMI {inner}, ->lb0; C.B.DIMI 3, ->lb1; \
                 C.B.DIMI 2, ->lb2; B.IOT [], last ->t<2KB>"
            );
            let run = if attributes.is_empty() { inner } else { 6 * inner };
            let lane = |place: u64| {
                let size = (run - place % run / 64 * 64).min(64);
                (place % inner) | (place / inner % 3) << 8 | (place / inner / 3) << 16 | size << 24
            };
            let effects = Rig::new("", &header, body).finish();
            let expected = [known((0..6 * inner).map(lane)), vec![None]].concat();
            assert_eq!(elements(&effects, 0, 32, expected.len()), expected, "{header}");
            assert_eq!(effects.body.unwrap().groups, groups, "{header}");
        }
    }
}

#[test]
fn an_unset_bound_is_one_and_a_bound_of_zero_runs_nothing() {
    let body = keep("lb2.uh");
    let unset = "BSTART.VPAR VS8; B.IOT [], last ->t<128B>";
    assert_eq!(Rig::new("", unset, &body).result(32, 2), [Some(1), None]);
    assert_eq!(Rig::new("", &vpar(0), &body).result(32, 1), [None]);
}

#[test]
fn tiles_and_registers_are_bound_in_the_order_of_the_header() {
    let header = "BSTART.VPAR VS16; B.IOR [a0,zero,a1],[]; B.IOR [a2],[]; B.IOT [t#1, t#3.reuse] ->u<128B>; \
                  B.IOT [] ->s<128B>; B.IOT [t#2], last ->m<256B>";
    let copy =
        |from, to, at| format!("l.lbi.local [{from}, 0], ->t.b; v.sbi.local t#1.ub, [{to}, {at}];");
    let body = [copy("ta", "to", 0), copy("tb", "to", 1), copy("tc", "to2", 0)].concat()
        + "v.sbi.local ri1.ub, [to2, 1]; v.sbi.local ri2.ub, [to2, 2]; v.sbi.local ri3.ub, [to2, 3]";
    let rig = Rig::new("", header, &body).tile(8, &[3]).tile(8, &[2]).tile(8, &[1]);
    let mut rig = rig.with("a1", 11).with("a2", 12);
    let effects = rig.finish();
    assert_eq!(elements(&effects, 0, 8, 2), known([1, 3]));
    assert_eq!(elements(&effects, 1, 8, 4), [Some(2), Some(11), Some(12), None]);
    let is_live = ["t#1", "t#2", "t#3", "u#1", "m#1"].map(|it| rig.runner.machine.tile(it).is_ok());
    assert_eq!(is_live, [false, false, true, true, true]);
}

#[test]
fn queues_count_from_the_newest_and_keep_the_places_of_released_registers() {
    for queue in ["vt", "vu", "vm", "vn"] {
        let push = |value| format!("v.addi lc0.uh, {value}, ->{queue}.w;");
        let body = [0, 10, 20, 30, 40].map(push).concat()
            + &format!(
                "v.add {queue}#2.uw, {queue}#2.uw<<1, ->{queue}.w; v.sub {queue}#1.uw, {queue}#4.uw, ->vt.w;"
            )
            + &keep("vt#1.uw");
        assert_eq!(Rig::new("", &vpar(2), &body).result(32, 2), known([70, 72]), "{queue}");
    }
}

#[test]
fn a_stale_register_faults_unless_a_setting_allows_it() {
    let push = "v.addi lc0.uh, 258, ->vt.w";
    for (body, rule, allowed) in [
        (keep("vt#1.uw"), "vt#1 has not been written", None),
        (keep("u#1.uw"), "u#1 has not been written", None),
        (format!("{push}; {0}; {0}", keep("vt#1.uw")), "vt#1 was released", Some(258)),
        (format!("{push}; {}", keep("vt#1.ub")), "written with 32 bits", Some(2)),
    ] {
        let trap = Rig::new("", &vpar(2), &body).fault();
        assert!(trap.rule.contains(rule), "{}", trap.rule);
        assert_eq!(
            Rig::new("vector_stale_registers=allow", &vpar(2), &body).result(32, 1),
            [allowed]
        );
    }
}

#[test]
fn lanes_leave_a_loop_one_by_one() {
    // The steps of Collatz's sequence from lc0 + 1 down to 1.
    let body = format!(
        "l.addi p, 0, ->u.d; v.addi lc0.uh, 1, ->vt.w; v.mov zero.uw, ->vu.w; addi zero, 3, ->t; \
         turn: v.cmp.nei vt#1.reuse.uw, 1, ->p; b.z out; \
         v.srli vt#1.reuse.uw, 1, ->vm.w; v.mul vt#1.reuse.uw, t#1.uw, ->vm.w; v.addi vm#1.uw, 1, ->vm.w; \
         v.andi vt#1.uw, 1, ->vn.w; v.csel vn#1.uw, vm#1.uw, vm#3.uw, ->vt.w; \
         v.addi vu#1.reuse.uw, 1, ->vm.w; v.psel p, vm#1.uw, vu#1.uw, ->vu.w; b.nz turn; \
         out: l.addi u#1.ud, 0, ->p; {}",
        keep("vu#1.uw")
    );
    let next = |&n: &u64| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let steps = |start| std::iter::successors(Some(start), next).count() as u64 - 1;
    for lanes in [1, 65, 100] {
        let result = Rig::new("", &vpar(lanes), &body).result(32, lanes as usize);
        assert_eq!(result, known((1..=lanes.into()).map(steps)));
    }
}

#[test]
fn scalar_words_compute_and_branch_on_the_groups_own_queues() {
    let body = format!(
        "lui 1, ->u; addi zero, 0, ->t; again: addi t#1, 1024, ->t; b.ne t#1, u#1, again; \
         j over; addi zero, 1, ->t; over: ori t#1, 5, ->t; cmp.eqi t#1, 0, ->u; {}",
        keep("t#1.uw")
    );
    let mut rig = Rig::new("", &vpar(1), &body).with("t#1", 77);
    assert_eq!(rig.result(32, 1), known([4101]));
    assert_eq!(rig.reg("t#1"), 77);
}

#[test]
fn a_broken_rule_faults_at_b_text() {
    let vs8 = vpar(1).replace("VS16", "VS8");
    let stacks = "BSTART.VPAR VS16; B.IOT [] ->s<128B>; B.IOT [], last ->s<128B>";
    let results =
        format!("BSTART.VPAR VS16; {} B.IOT [], last ->s<128B>", "B.IOT [] ->t<128B>;".repeat(4));
    let inputs = format!("BSTART.VPAR VS16 {}", "; B.IOR [a0,a1,a2],[]".repeat(5));
    for (header, body, rule) in [
        (&*vs8, "v.mov lc0.uh, ->vm.w", "under VS8"),
        (&vpar(1), "j 0x10000", "no instruction of this body"),
        (&vpar(1), "C.BSTART.STD", "cannot stand in a body"),
        (stacks, "addi zero, 0, ->t", "may have 1 stack"),
        (&results, "addi zero, 0, ->t", "4 results"),
        (&inputs, "addi zero, 0, ->t", "12 input registers"),
        ("BSTART.VPAR VS16; C.BSTOP", "addi zero, 0, ->t", "no B.TEXT"),
        ("C.BSTART.STD; v.mov lc0.uh, ->vt.w", "addi zero, 0, ->t", "never stepped"),
    ] {
        let trap = Rig::new("", header, body).fault();
        assert!(trap.rule.contains(rule), "{body}: {}", trap.rule);
    }
}

#[test]
fn a_dont_care_may_not_decide_an_address_or_a_branch() {
    let unknown = "v.lwi.local [to, lc0<<2, 0], ->vt.w";
    for (then, what) in [
        ("v.lw.local [to, vt#1.uw], ->vt.w", "the address of lane 0"),
        ("v.cmp.eqi vt#1.uw, 0, ->p; b.z body", "the branch"),
        (
            "v.cmp.eqi vt#1.uw, 0, ->p; v.swi.local lc0.uh, [to, lc0<<2, 0]",
            "whether lane 0 is active",
        ),
        ("l.addi lc0.uh, 0, ->t.d; b.eq t#1, t#1, body", "the branch"),
    ] {
        let error = Rig::new("", &vpar(2), &format!("{unknown}; {then}")).error();
        assert!(error.contains(what) && error.contains("unknown bits"), "{error}");
    }
}

#[test]
fn a_body_that_never_ends_meets_a_limit() {
    let error = Rig::new("vector_group_steps=1000", &vpar(2), "j body").error();
    assert!(
        error.contains("group 0")
            && error.contains("1000 instructions (setting vector_group_steps)"),
        "{error}"
    );
    let error =
        Rig::new("vector_block_steps=9", &vpar(320), &keep("lc0.uh").replace("to, lc0<<2", "to"))
            .error();
    assert!(error.contains("group 4") && error.contains("vector_block_steps"), "{error}");
    let huge = "BSTART.VPAR VS8; B.DIM zero, 65535, ->lb0; B.DIM zero, 65535, ->lb1; B.DIM zero, 65535, ->lb2";
    assert!(Rig::new("", huge, "j body").error().contains("groups pass the limit"));
}

#[test]
fn a_body_may_have_only_so_many_words() {
    let rig = Rig::new("", &vpar(1), "addi zero, 0, ->t");
    let at = rig.runner.program.symbols["body"];
    let words = rig.bytes(at, 4).0.repeat(131_072);
    assert!(rig.memory(at, &words).error().contains("may have 131072 instructions"));
}

#[test]
fn a_body_that_has_changed_is_decoded_again() {
    let mut rig = Rig::new("", &vpar(1), &format!("addi zero, 1, ->t; {}", keep("t#1.uw")));
    let start = rig.runner.machine.pc();
    assert_eq!(rig.result(32, 1), known([1]));
    // The immediate starts at bit 20.
    let at = rig.runner.program.symbols["body"] + 3;
    let mut rig = rig.memory(at, &[1]);
    rig.runner.machine.set_pc(start);
    assert_eq!(rig.result(32, 1), known([17]));
}

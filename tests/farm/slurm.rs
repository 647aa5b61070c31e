//! A regression on a real Slurm: one node with one core, which each test starts for itself.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::page::{Reader, section};
use crate::{assert_has, engineer, seeds_run, written};

/// Makes a run last until it is cancelled.
const ENDLESS: &str = "PLUSARGS=+laps=1000000000";

struct Cluster {
    reader: Reader,
    daemons: Vec<Child>,
}

impl Cluster {
    fn start() -> Self {
        let mut cluster = Self { reader: engineer(), daemons: Vec::new() };
        let reader = &cluster.reader;
        assert_eq!(reader.run("id -u"), "0\n", "slurmd needs root");
        let folder = reader.scratch.path().display();
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let configuration = format!(
            "ClusterName=test
             SlurmctldHost=localhost(127.0.0.1)
             SlurmctldPort={controller}
             SlurmdPort={node}
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
             AuthType=auth/munge
             AuthInfo=socket={folder}/munge.socket
             SlurmUser=root
             StateSaveLocation={folder}/state
             SlurmdSpoolDir={folder}/spool
             SlurmctldPidFile={folder}/slurmctld.pid
             SlurmdPidFile={folder}/slurmd.pid
             ProctrackType=proctrack/linuxproc
             TaskPlugin=task/none
             MpiDefault=none
             MailProg=/bin/true
             MaxArraySize=9
             SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
             SlurmdParameters=config_overrides
             ReturnToService=2
             NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
             PartitionName=test Nodes=localhost Default=YES State=UP\n"
        );
        fs::write(format!("{folder}/slurm.conf"), configuration).unwrap();
        reader.export("CLUSTER", reader.scratch.path());
        reader.run(
            r#"unset "${!SLURM_@}" "${!SBATCH_@}" "${!SCANCEL_@}" "${!SQUEUE_@}"
               export SLURM_CONF=$CLUSTER/slurm.conf PATH=$PATH:/usr/sbin
               chmod 600 "$CLUSTER/variables" && chmod 711 "$CLUSTER"
               mungekey --create --keyfile "$CLUSTER/munge.key""#,
        );

        cluster.spawn(
            "munged --foreground --key-file munge.key --socket \"$CLUSTER/munge.socket\" \
             --pid-file munge.pid --seed-file munge.seed",
        );
        cluster.wait_for(r#"test -S "$CLUSTER/munge.socket""#);
        cluster.spawn("slurmctld -D");
        cluster.spawn("slurmd -D");
        cluster.wait_for(r#"test "$(sinfo --noheader --format %t)" = idle"#);

        let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
        for port in [controller, node] {
            assert_has(&sockets, &format!("0100007F:{port:04X} 00000000:0000 0A"));
        }
        cluster
    }

    /// The daemons listen on the address of the host's name, so they get a name of their own.
    fn spawn(&mut self, daemon: &str) {
        let script = format!(
            r#"cd "$CLUSTER"
               exec unshare --uts sh -c 'hostname localhost && exec "$@"' sh {daemon} >> daemons.log 2>&1"#
        );
        self.daemons.push(self.reader.command(&script).spawn().unwrap());
    }

    #[track_caller]
    fn wait_for(&self, condition: &str) {
        assert!(self.comes_true(condition), "{condition}\n{}", self.log());
    }

    fn comes_true(&self, condition: &str) -> bool {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.reader.command(condition).output().unwrap().status.success() {
            if Instant::now() > deadline {
                return false;
            }
            sleep(Duration::from_millis(200));
        }
        true
    }

    fn log(&self) -> String {
        fs::read_to_string(self.reader.scratch.path().join("daemons.log")).unwrap_or_default()
    }

    /// Starts a regression of two endless seeds, and waits until the first is running.
    fn start_endless(&self) -> Child {
        let mut make = self.reader.command(&format!("exec make regress SEEDS=2 SLURM=1 {ENDLESS}"));
        let make = make.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
        self.wait_for(r#"test -s "$REGRESS_OUT/runs/seed-1/result.json""#);
        make
    }
}

const NO_JOBS: &str = r#"jobs=$(squeue --noheader); test -z "$jobs""#;

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.daemons.len() == 3 {
            self.comes_true(&format!("scancel --partition test\n{NO_JOBS}"));
        }
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}

#[test]
#[ignore = "make test-farm"]
fn the_manual_runs_one_job_for_each_seed() {
    let cluster = Cluster::start();
    let reader = &cluster.reader;
    reader.follow(&section("farm.md", "## On Slurm"));
    assert_eq!(seeds_run(reader), ["1", "2", "3", "4", "5", "6", "7", "8"]);
    let jobs = reader.run("squeue --noheader --array --states all --sort i --format '%F %K %T %l'");
    let mut jobs: Vec<_> = jobs.lines().collect();
    jobs.sort();
    assert_eq!(jobs, (1..=8).map(|task| format!("1 {task} COMPLETED 10:00")).collect::<Vec<_>>());
}

#[test]
#[ignore = "make test-farm"]
fn more_seeds_than_an_array_holds_are_shared_out() {
    let cluster = Cluster::start();
    let regress = "make regress SLURM=1 SEEDS=10 FIRST_SEED=5000 BUG=ties-away";
    let refusal = cluster.reader.fail(regress);
    assert_has(&refusal, "Invalid job array specification");
    assert_has(&refusal, "Slurm did not accept the jobs");

    assert_has(&cluster.reader.fail(&format!("{regress} SLURM_TASKS=3")), "10 runs: 10 failed");
    let seeds: Vec<_> = (5000..5010).map(|seed| seed.to_string()).collect();
    assert_eq!(seeds_run(&cluster.reader), seeds);
}

#[test]
#[ignore = "make test-farm"]
fn a_job_cancelled_midway_is_unfinished_and_one_that_never_started_is_missing() {
    let cluster = Cluster::start();
    let make = cluster.start_endless();
    cluster.reader.run(r#"id=$(cat "$REGRESS_OUT/slurm/id"); scancel ${id}_2; scancel ${id}_1"#);
    let ended = make.wait_with_output().unwrap();
    assert!(!ended.status.success());
    assert_has(&String::from_utf8_lossy(&ended.stdout), "FAIL: 2 runs: 1 unfinished, 1 missing");
    assert_eq!(written(&cluster.reader, "runs/seed-1/result.json")["verdict"], "running");
}

#[test]
#[ignore = "make test-farm"]
fn interrupting_make_cancels_its_jobs() {
    let cluster = Cluster::start();
    let mut make = cluster.start_endless();
    cluster.reader.run(&format!("kill -TERM -- -{}", make.id()));
    assert!(!make.wait().unwrap().success());
    cluster.wait_for(NO_JOBS);
}

use std::io::Write;
use std::net::{IpAddr, TcpListener};
use std::os::unix::fs::symlink;

use phasebench_checkout::SandboxKind;

use crate::support::{CONFINING, Site, fails, ok, sandbox, write_files};

#[tokio::test]
async fn private_files_and_other_episodes_cannot_be_read() {
    for &kind in CONFINING {
        let site = Site::new(&[("a.txt", "a")]);
        write_files(&site.path("task"), &[("hidden/test.py", "secret")]);
        write_files(site.cache().path(), &[("sources/x", "secret")]);
        let hidden = site.path("task/hidden/test.py");
        symlink(&hidden, site.fixture().join("link")).unwrap();
        let sandbox = sandbox(kind).await;
        let mut workspace = site.workspace_in(&sandbox).await;
        let other = site.workspace_in(&sandbox).await;
        let this_file = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        for path in [
            hidden.clone(),
            site.path("cache/sources/x"),
            other.root().join("a.txt"),
            "link".into(),
            this_file.into(),
        ] {
            fails(&mut workspace, &format!("cat '{}'", path.display())).await;
        }
        fails(&mut workspace, &format!("ln '{}' hard", hidden.display())).await;
        assert_eq!(ok(&mut workspace, "cat a.txt").await, "a");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_machines_settings_can_be_read_but_not_changed_and_its_secrets_neither() {
    for &kind in CONFINING {
        let site = Site::new(&[]);
        let mut workspace = site.workspace_in(&sandbox(kind).await).await;
        for file in ["/etc/passwd", "/etc/hosts"] {
            assert_eq!(
                ok(&mut workspace, &format!("cat {file}")).await,
                std::fs::read_to_string(file).unwrap()
            );
            fails(&mut workspace, &format!("true >>{file}")).await;
        }
        fails(&mut workspace, "cat /etc/shadow || cat /run/etc/shadow").await;
    }
}

#[tokio::test]
async fn hiding_reaches_inside_a_readable_folder() {
    for &kind in CONFINING {
        let mut site = Site::new(&[]);
        site.spec.install =
            Some("cd $BENCH_ENV; mkdir -p a/tasks; echo open >a/open; echo x | tee a/tasks/x a/key".into());
        let folder = ok(&mut site.workspace().await, "printf $BENCH_ENV").await;
        symlink(&folder, site.path("alias")).unwrap();
        let sandbox = sandbox(kind).await.hiding(vec![
            site.path("alias/a/tasks"),
            site.path("alias/a/key"),
            site.path("absent"),
        ]);
        let mut workspace = site.workspace_in(&sandbox).await;
        assert_eq!(ok(&mut workspace, "cat $BENCH_ENV/a/open").await, "open\n");
        for command in [
            "cat $BENCH_ENV/a/tasks/x",
            "cat $BENCH_ENV/a/key",
            "touch $BENCH_ENV/a/tasks/y",
            "echo >$BENCH_ENV/a/open",
        ] {
            fails(&mut workspace, command).await;
        }
    }
}

#[tokio::test]
async fn only_the_checkout_and_private_folders_can_be_written() {
    for &kind in CONFINING {
        let site = Site::new(&[]);
        write_files(&site.path("outside"), &[("kept", "kept")]);
        let mut workspace = site.workspace_in(&sandbox(kind).await).await;
        for name in ["kept", "new"] {
            fails(&mut workspace, &format!("echo x >'{}'", site.path("outside").join(name).display())).await;
        }
        fails(&mut workspace, "echo x >../beside").await;
        assert_eq!(std::fs::read_to_string(site.path("outside/kept")).unwrap(), "kept");
        assert_eq!(ok(&mut workspace, "echo x >a; mv a ~/a; mv ~/a $TMPDIR/a; cat $TMPDIR/a").await, "x\n");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn root_has_no_capabilities_and_tmp_is_capped() {
    for &kind in CONFINING {
        let mut workspace = Site::new(&[]).workspace_in(&sandbox(kind).await).await;
        assert_eq!(ok(&mut workspace, "grep CapEff /proc/self/status").await, "CapEff:\t0000000000000000\n");
    }
    let quota = phasebench_checkout::Quota { disk_bytes: 8 << 20, ..Default::default() };
    let mut workspace =
        Site::new(&[]).workspace_in(&sandbox(SandboxKind::Bwrap).await.with_quota(quota)).await;
    assert!(fails(&mut workspace, "head -c 1500000 /dev/zero >/tmp/x").await.contains("No space left"));
}

/// Answers every connection with `hello`. Returns the command that asks it.
fn greeter(address: IpAddr) -> String {
    let listener = TcpListener::bind((address, 0)).unwrap();
    let command = format!("cat </dev/tcp/{address}/{}", listener.local_addr().unwrap().port());
    std::thread::spawn(move || listener.incoming().try_for_each(|client| client?.write_all(b"hello")));
    command
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_network_leads_out_but_the_loopback_is_an_episodes_own() {
    let addresses = crate::support::shell("/".as_ref(), "hostname -I");
    let own_address = addresses.split_whitespace().find_map(|it| it.parse().ok().filter(IpAddr::is_ipv4));
    let ask_outside = greeter(own_address.expect("this machine has an address"));
    let ask_loopback = greeter(IpAddr::from([127, 0, 0, 1]));
    let serve = "python3 -m http.server -b 127.0.0.1 8123 >/dev/null 2>&1 & \
                 until (: </dev/tcp/127.0.0.1/8123) 2>/dev/null; do sleep 0.05; done";
    for &kind in CONFINING {
        let sandbox = sandbox(kind).await;
        let mut site = Site::new(&[]);
        let mut offline = site.workspace_in(&sandbox).await;
        fails(&mut offline, &ask_outside).await;
        fails(&mut offline, &ask_loopback).await;

        site.spec.network = true;
        assert_eq!(sandbox.shared_loopback(), None);
        let mut one = site.workspace_in(&sandbox).await;
        assert_eq!(ok(&mut one, &ask_outside).await, "hello", "{kind}");
        fails(&mut one, &ask_loopback).await;
        fails(&mut one, &ask_loopback.replace("127.0.0.1", "10.0.2.2")).await;
        ok(&mut one, "grep -x 'nameserver 10.0.2.3' /etc/resolv.conf").await;
        ok(&mut one, serve).await;
        fails(&mut site.workspace_in(&sandbox).await, ": </dev/tcp/127.0.0.1/8123").await;

        let port = ask_loopback.rsplit('/').next().unwrap();
        site.spec.env.insert("https_proxy".into(), format!("http://localhost:{port}"));
        let ask_proxy = "address=${https_proxy#http://}; cat </dev/tcp/${address/://}";
        assert_eq!(ok(&mut site.workspace_in(&sandbox).await, ask_proxy).await, "hello", "{kind}");
    }
}

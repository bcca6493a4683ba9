"""Checks what random calls leave out: those that wait, meet a limit, or depend on when a file is closed."""
import ctypes, errno, fcntl, os, resource, select, signal, socket, subprocess, sys, threading, unittest

WRITES_A_LINE = ["sh", "-c", "echo; echo line >pipe"]


class Alarm(Exception):
    pass


def ring(*_):
    raise Alarm


def write(name, text="", mode=0o644):
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w") as file:
        file.write(text)


def is_asleep(process):
    with open(f"/proc/{process.pid}/stat") as stat:
        return stat.read().split()[2] in "SD"


def start_waiting(args):
    """Takes a program that prints a line and then opens a pipe."""
    process = subprocess.Popen(args, stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.readline()
    while not is_asleep(process):
        pass
    for _ in range(50):  # these are answered after its call
        write("other")
    return process


class Calls(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.mkdir(self.id())
        os.chdir(self.id())

    def test_a_pipe_waits_for_its_reader_and_holds_up_no_other_call(self):
        os.mkfifo("pipe")
        writer = threading.Thread(target=write, args=("pipe", "through"))
        writer.start()
        for _ in range(200):
            write("other")
        self.assertTrue(writer.is_alive())
        with open("pipe") as pipe:
            self.assertEqual(pipe.read(), "through")

    def test_writers_that_wait_for_a_pipe_count_as_its_writers(self):
        os.mkfifo("pipe")
        writers = [start_waiting(WRITES_A_LINE) for _ in range(4)]
        with open("pipe") as pipe:
            self.assertEqual(pipe.read(), "line\n" * 4)
        for writer in writers:
            writer.wait()

    def test_an_alarm_ends_the_wait_for_a_pipe(self):
        os.mkfifo("pipe")
        signal.signal(signal.SIGALRM, ring)
        done = threading.Event()
        self.addCleanup(done.set)
        for _ in ("alone", "beside a thread"):
            with self.assertRaises(Alarm):
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                write("pipe")
            threading.Thread(target=done.wait).start()

    def test_a_stop_beside_a_thread_does_not_end_the_wait_for_a_pipe(self):
        os.mkfifo("pipe")
        program = """if True:
            import ctypes, os, threading, time
            threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
            print(flush=True)
            os.write(ctypes.CDLL(None).open(b"pipe", os.O_WRONLY), b"through")"""
        with start_waiting([sys.executable, "-c", program]) as writer:
            writer.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, writer.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            writer.send_signal(signal.SIGCONT)
            self.assertEqual(subprocess.check_output(["timeout", "20", "cat", "pipe"]), b"through")

    def test_a_writer_that_was_killed_waits_for_a_pipe_no_more(self):
        os.mkfifo("pipe")
        for _ in range(3):
            with start_waiting(WRITES_A_LINE) as writer:
                writer.kill()
            with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
                self.assertEqual(select.select([pipe], [], [], 0.05)[0], [])

    def test_an_open_waits_for_the_end_of_a_lease(self):
        write("leased")
        lease = os.open("leased", os.O_RDONLY)
        signal.signal(signal.SIGIO, lambda *_: os.close(lease))
        fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        subprocess.run("echo after >leased", shell=True, check=True)

    def test_without_room_for_a_descriptor_no_file_is_emptied_or_made(self):
        write("old", "kept")
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
        for name, flags in [("old", os.O_TRUNC), ("old", os.O_TRUNC | os.O_APPEND), ("new", os.O_CREAT | os.O_EXCL)]:
            with self.assertRaises(OSError) as raised:
                os.open(name, os.O_WRONLY | flags)
            self.assertEqual(raised.exception.errno, errno.EMFILE)
        self.assertEqual((os.path.getsize("old"), os.path.exists("new")), (4, False))

    def test_a_closed_file_is_unlocked_and_can_be_run(self):
        for _ in range(200):
            write("program", "#!/bin/sh\n", 0o755)
            os.waitpid(os.posix_spawn("program", ["program"], {}), 0)
            for mode in "wr":
                with open("lock", mode) as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def test_directories_can_be_deeper_than_a_path_can_be_long(self):
        top = os.getcwd()
        for _ in range(24):
            os.mkdir("d" * 200)
            os.chdir("d" * 200)
        write("file")
        subprocess.run(["rm", "-r", "d" * 200], cwd=top, check=True)

    def test_a_socket_can_be_bound_moved_and_removed(self):
        with socket.socket(socket.AF_UNIX) as server:
            server.bind("socket")
        os.rename("socket", "moved")
        os.unlink("moved")

    def test_a_process_that_hides_its_memory_can_use_a_directory_that_it_has_open(self):
        libc, here, pr_set_dumpable = ctypes.CDLL(None), os.open(".", os.O_RDONLY), 4
        self.addCleanup(libc.prctl, pr_set_dumpable, 1, 0, 0, 0)
        libc.prctl(pr_set_dumpable, 0, 0, 0, 0)
        os.mkdir("made", dir_fd=here)

    def test_output_can_be_opened_again_by_each_of_its_names(self):
        script = "echo 1 >>/dev/stdout; (echo 2 >>/proc/$$/fd/1); ln -s /dev/fd/1 link; echo 3 >>link"
        with open("output", "w+") as output:
            os.unlink("output")
            subprocess.run(script, shell=True, stdout=output, check=True)
            self.assertEqual(output.read().split(), ["1", "2", "3"])

    def test_of_many_that_take_a_lock_each_gets_it_or_finds_it_taken(self):
        errors = set()

        def contend():
            for _ in range(300):
                try:
                    os.makedirs("a/b", exist_ok=True)
                    os.close(os.open("a/b/lock", os.O_CREAT | os.O_EXCL | os.O_WRONLY))
                    os.unlink("a/b/lock")
                    os.removedirs("a/b")
                except OSError as error:
                    errors.add(error.errno)

        threads = [threading.Thread(target=contend) for _ in range(4)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
        self.assertLessEqual(errors, {errno.EEXIST, errno.ENOENT, errno.ENOTEMPTY})


unittest.main()

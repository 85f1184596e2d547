"""Two network namespaces, each with its own shared memory, and a veth pair between them."""

import subprocess

SIMULATOR, ROBOT = "10.77.0.1", "10.77.0.2"
# A command that follows this runs as the simulator's host, with no way to any other network.
OWN_HOST = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-ec"]
OWN_HOST += ['ip link set lo up; mount -t tmpfs tmpfs /dev/shm; exec "$@"', "sh"]


def possible():
    probe = "ip link add name a type veth peer name b && tc qdisc add dev a clsact && "
    probe += "tc filter add dev a ingress bpf bytecode '1,6 0 0 0' da"
    try:
        return subprocess.run([*OWN_HOST, "sh", "-c", probe], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


class TwoHosts:
    """For a process that `OWN_HOST` started. A command that follows `robot` runs on the other."""

    def __init__(self):
        interfaces = subprocess.check_output(["ip", "route"], text=True)
        assert not interfaces, "this must run in a network namespace of its own"
        holder = [word for word in OWN_HOST if word != "--map-root-user"]
        self._holder = subprocess.Popen([*holder, "cat"], stdin=-1, stdout=-1, bufsize=0)
        self._holder.stdin.write(b"\n")
        self._holder.stdout.readline()
        self.robot = ["nsenter", "--target", str(self._holder.pid), "--net", "--mount", "--wd"]
        self._run([], f"ip link add name wire type veth peer name wire netns {self._holder.pid}")
        for host, address in (([], SIMULATOR), (self.robot, ROBOT)):
            self._run(host, f"ip address add {address}/24 dev wire")
            self._run(host, "ip link set wire up")
            self._run(host, "sh -c", "echo 2 > /proc/sys/net/ipv4/ipfrag_time")  # See docs/hil.md.
            self._run(host, "tc qdisc add dev wire clsact")

    def lose(self, share):
        """Of the frames in each direction, as they arrive. Not every kernel has netem.

        The filter is classic BPF: load a random number, and drop the frame if it is below a limit.
        """
        program = f"4,32 0 0 4294963256,53 1 0 {int(share * (2**32 - 1))},6 0 0 2,6 0 0 0"
        for host in ([], self.robot):
            self._run(
                host, "tc filter replace dev wire ingress pref 1 handle 1 bpf da bytecode", program
            )

    def plug(self, plugged):
        self._run([], f"ip link set wire {'up' if plugged else 'down'}")

    def close(self):
        self._holder.communicate()

    @staticmethod
    def _run(host, words, *more):
        subprocess.run([*host, *words.split(), *more], check=True)

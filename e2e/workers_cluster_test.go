//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

// standIn puts a script in the place of a program.
func (w *world) standIn(name, script string) {
	file := w.write(filepath.Join(w.home, "stand-ins", name), "#!/bin/sh\n"+script)
	require.NoError(w.t, os.Chmod(file, 0o755))
	w.env = environ.Env(w.env).With("PATH", filepath.Dir(file)+":"+environ.Env(w.env).Get("PATH"))
}

// No engine runs here, so a local worker takes the container's place.
func TestADockerWorkerGetsAContainerForEachTask(t *testing.T) {
	w := repositoryWorld(t)
	w.standIn("docker", `echo "$@" >>~/docker; exec `+w.command(archimedes).Path+" worker")
	w.workers(object{"box": object{"docker": object{"image": "builder:1"}, "args": []string{"--cpus=2"}}})
	report, _ := w.delegateToBox(writing("b"))
	assert.Equal(t, "new", w.sh("git show "+branchIn(t, report)+":b"))
	assert.Regexp(t, `^run --rm --interactive .*--entrypoint archimedes --cpus=2 -- builder:1 worker\n$`,
		w.read(filepath.Join(w.home, "docker")))
}

func loopbackAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// cluster starts a real API server, and returns a kubectl for it. It has no controller and no node.
func (w *world) cluster(t *testing.T) (kubectl string) {
	dir, etcd, peers, api := t.TempDir(), "http://"+loopbackAddress(t), "http://"+loopbackAddress(t), loopbackAddress(t)
	_, port, _ := net.SplitHostPort(api)
	w.sh("cd " + dir + "; ssh-keygen -q -t rsa -m PEM -N '' -f accounts; echo secret,admin,1,system:masters >tokens")
	for _, argv := range [][]string{
		{
			installed(t, "../.tools/etcd/bin/etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
		},
		{
			installed(t, "../.tools/kubernetes/bin/kube-apiserver"), "--etcd-servers", etcd, "--cert-dir", ".",
			"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
			"--secure-port", port, "--token-auth-file", "tokens", "--service-cluster-ip-range", "10.0.0.0/24",
			"--service-account-issuer", "https://" + api, "--service-account-key-file", "accounts",
			"--service-account-signing-key-file", "accounts",
		},
	} {
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir = dir
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	kubectl = installed(t, "../.tools/kubectl/bin/kubectl")
	w.sh(kubectl + " config set-cluster test --server https://" + api + " --certificate-authority " + dir + "/apiserver.crt\n" +
		kubectl + " config set-credentials admin --token secret\n" +
		kubectl + " config set-context test --cluster test --user admin\n" + kubectl + " config use-context test")
	w.sh("until " + kubectl + " create namespace builds; do sleep 0.2; done")
	return kubectl
}

// The test does the Job controller's part, and a local worker takes the place of the one in the pod.
func TestAKubernetesWorkerGetsAJobThatTheAPIServerAccepts(t *testing.T) {
	slow(t)
	w := repositoryWorld(t)
	kubectl := w.cluster(t)
	w.standIn("kubectl", fmt.Sprintf(`case "$*" in *" exec "*) %s get -o json $1 $4 >~/job; exec %s worker;; esac; exec %[1]s "$@"`,
		kubectl, w.command(archimedes).Path))
	kubernetes := object{"image": "builder:1", "namespace": "builds", "cpu": 4, "memory": "lots"}
	w.workers(object{"box": object{"kubernetes": kubernetes}})
	assert.Contains(t, w.run("doctor").stdout, "quantities must match")
	kubernetes["memory"] = "8Gi"
	w.workers(object{"box": object{"kubernetes": kubernetes}})
	assert.Contains(t, w.run("doctor").stdout, "box: the cluster accepts its Job")

	w.cast(cast{"go": {onBox}, "task": {writing("b")}})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "go")
	w.sh(`k="` + kubectl + ` -n builds"; until job=$($k get jobs -o name); [ "$job" ]; do sleep 0.1; done
		$k patch $job --subresource status --type merge -p '{"status": {"active": 1, "ready": 1}}'`)
	c.until("agent_settled")
	assert.Equal(t, "new", w.sh("git show "+branchIn(t, w.toldTo("go")[0])+":b"))

	var job object
	require.NoError(t, json.Unmarshal([]byte(w.read(filepath.Join(w.home, "job"))), &job))
	assert.EqualValues(t, 3600, at(job, "spec.activeDeadlineSeconds"))
	assert.Equal(t, object{"cpu": "4", "memory": "8Gi"}, at(job, "spec.template.spec.containers.0.resources.limits"))
	assert.Equal(t, false, at(job, "spec.template.spec.automountServiceAccountToken"))
	assert.Empty(t, w.sh(kubectl+" get jobs -A -o name"))
}

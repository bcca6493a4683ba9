package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"archimedes/internal/sys/jsonx"
)

const (
	defaultDeadline = time.Hour
	// podPatience is for finding a node and pulling the image.
	podPatience = "10m"
)

// Kubernetes runs each task in a Job.
type Kubernetes struct {
	Image     string `json:"image"`
	Namespace string `json:"namespace"`
	// CPU and Memory are the limits, and so also what the pod requests.
	CPU             jsonx.Value `json:"cpu"`
	Memory          jsonx.Value `json:"memory"`
	DeadlineSeconds int         `json:"deadlineSeconds"`
}

// job is that of one task. Its pod only waits, and the worker is run in it, so a lost connection can be made again.
type job struct {
	worker *Worker
	name   string
}

func (w *Worker) jobOf(task string) job { return job{w, "archimedes-" + task} }

func (j job) manifest() []byte {
	type object = map[string]any
	k := j.worker.Kubernetes
	deadline := cmp.Or(k.DeadlineSeconds, int(defaultDeadline.Seconds()))
	quantity := func(given jsonx.Value, fallback string) any {
		if len(given) == 0 {
			return fallback
		}
		return given
	}
	labels := object{"app.kubernetes.io/name": "archimedes-worker"}
	container := object{
		"name": "worker", "image": k.Image, "command": []string{"sleep", strconv.Itoa(deadline)},
		"env":             []object{{"name": "XDG_CACHE_HOME", "value": "/var/tmp"}},
		"resources":       object{"limits": object{"cpu": quantity(k.CPU, "2"), "memory": quantity(k.Memory, "4Gi")}},
		"securityContext": object{"allowPrivilegeEscalation": false},
	}
	pod := object{
		"containers": []object{container}, "restartPolicy": "Never", "terminationGracePeriodSeconds": 0,
		"automountServiceAccountToken": false, "enableServiceLinks": false,
	}
	return jsonx.MustMarshal(object{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": object{"name": j.name, "labels": labels},
		"spec": object{
			"activeDeadlineSeconds": deadline, "backoffLimit": 0, "ttlSecondsAfterFinished": 0,
			"template": object{"metadata": object{"labels": labels}, "spec": pod},
		},
	})
}

func (j job) kubectl(args ...string) []string {
	argv := append([]string{"kubectl"}, j.worker.Args...)
	if namespace := j.worker.Kubernetes.Namespace; namespace != "" {
		argv = append(argv, "--namespace="+namespace)
	}
	return append(argv, args...)
}

func (j job) run(ctx context.Context, input []byte, args ...string) error {
	return run(ctx, j.worker.local().EnvWithKeys, j.kubectl(args...), bytes.NewReader(input))
}

// apply also takes up a Job that a lost connection has left.
func (j job) apply(ctx context.Context, flags ...string) error {
	return j.run(ctx, j.manifest(), append([]string{"apply", "--filename=-"}, flags...)...)
}

func (j job) connect(ctx context.Context) (*link, error) {
	if err := j.apply(ctx); err != nil {
		return nil, err
	}
	err := j.run(ctx, nil, "wait", "--for=jsonpath={.status.ready}=1", "--timeout="+podPatience, "job/"+j.name)
	if err != nil {
		return nil, fmt.Errorf("its pod did not start, for which `kubectl get events` has the cause: %w", err)
	}
	return j.exec(ctx)
}

func (j job) exec(ctx context.Context) (*link, error) {
	local := j.worker.local()
	argv := j.kubectl("exec", "--stdin", "job/"+j.name, "--", "archimedes", "worker")
	return dial(ctx, local.Version, local.EnvWithKeys, argv)
}

// delete leaves it to the deadline if the cluster cannot be reached.
func (j job) delete() {
	_ = j.run(context.Background(), nil, "delete", "--wait=false", "--request-timeout=15s", "job/"+j.name)
}

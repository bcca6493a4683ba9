package shell

import (
	"context"
	"os/exec"

	"archimedes/internal/sys/shell/sandbox"
)

// StartServer starts a program whose three standard streams are files, in the sandbox unless policy is nil. wait must
// be called. It returns when the program has exited, or has been killed at the end of ctx, and leaves nothing running.
func StartServer(ctx context.Context, cmd *exec.Cmd, policy *sandbox.Policy) (wait func() (exitCode int), err error) {
	p := &process{cmd: cmd}
	if err := p.start(Command{policy: policy}, nil); err != nil {
		return nil, err
	}
	return func() int {
		ended := p.wait(ctx)
		p.tree.kill()
		if p.unwatch != nil {
			p.unwatch()
		}
		p.tree.release()
		return ended.code
	}, nil
}

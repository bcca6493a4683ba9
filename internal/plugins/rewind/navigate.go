package rewind

import (
	"context"
	"errors"
	"slices"
	"strings"

	"archimedes/internal/llm"
	"archimedes/internal/plugin"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/protocol"
	"archimedes/internal/session"
)

const (
	messageOnly    = "Message only"
	withCode       = "Message and code"
	withAllTheCode = "Message and code, overwriting"
)

// beforeNavigate offers to take the files along. A move without them changes nothing here: see catchUp.
func (k *keeper) beforeNavigate(ctx context.Context, leafID string) error {
	if !k.host.Info().Attended {
		return nil
	}
	k.mu.Lock()
	route := k.routeTo(leafID)
	plan := k.ledger().Plan(route)
	k.mu.Unlock()
	move := history.Between(k.host.Branch(), k.host.BranchTo(leafID))
	crossed := slices.Concat(route.Back, route.Forward, move.Back, move.Forward)
	steps := k.survey(plan)
	uncovered := k.uncovered(crossed, len(steps) > 0)
	if len(steps) == 0 {
		if len(uncovered) > 0 {
			k.host.Notify(protocol.SeverityInfo, "The files stay as they are. "+strings.Join(uncovered, " "))
		}
		return nil
	}
	chosen, err := k.ask(ctx, "Rewind", moveQuestion(steps, uncovered))
	if errors.Is(err, plugin.ErrNobody) || chosen == messageOnly {
		return nil
	}
	if err != nil {
		return err
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.host.Info().Running { // a subagent
		return errWorking
	}
	ledger := k.ledger()
	ledger.Follow(k.routeTo(leafID))
	result, err := k.restore(steps, chosen == withAllTheCode, false)
	if err != nil {
		return err
	}
	// These files are now as the conversation has them.
	ledger.Untold = slices.DeleteFunc(ledger.Untold, func(name string) bool { return ledger.Files[name].Strayed == nil })
	k.rewound = true
	k.warn(k.save())
	k.report("Rewound", result)
	return nil
}

// uncovered says, in sentences, which changes among some entries are not on record. The usual limits are worth
// saying only in a preview.
func (k *keeper) uncovered(crossed []*session.Entry, previewing bool) (sentences []string) {
	for _, gap := range history.Gaps(crossed) {
		sentences = append(sentences, "Some changes are not covered: "+gap+".")
	}
	switch {
	case !slices.ContainsFunc(crossed, ranCommand):
	case snapshot.Top(k.workDir) == "":
		sentences = append(sentences, "What shell commands changed is not covered outside a git project.")
	case previewing:
		sentences = append(sentences, "Not covered: what commands did to ignored files, in submodules or outside the project.")
	}
	return sentences
}

func ranCommand(entry *session.Entry) bool {
	return entry.Is(llm.RoleToolResult) && (entry.Message.ToolName == "bash" || entry.Message.ToolName == "sudo_exec")
}

// navigated marks the place that a rewind led to. A session reopens at its last entry, which must go with its files.
func (k *keeper) navigated(*protocol.Navigated) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.rewound && (k.catchUp() || k.append(nil, "")) {
		k.warn(k.save())
	}
	k.rewound = false
}

// beforeRun tells the model, once, of the files that went back.
func (k *keeper) beforeRun(context.Context, *llm.Message) []*llm.Message {
	k.mu.Lock()
	defer k.mu.Unlock()
	ledger := k.ledger()
	untold := ledger.Untold
	ledger.Untold, k.gap = nil, ""
	if len(ledger.Files) > 0 && k.catchUp() || len(untold) > 0 {
		k.warn(k.save())
	}
	if len(untold) == 0 {
		return nil
	}
	text := "The user has put these files back to other versions, which may mean removed. Read them before relying on them:\n" +
		strings.Join(firstOf(untold, maxTold), "\n")
	return []*llm.Message{{Role: llm.RoleCustom, CustomType: "rewind", Content: llm.Content{llm.Text(text)}, Timestamp: llm.Now()}}
}

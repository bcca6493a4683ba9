package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
)

// entryType is that of the session entries that hold a mark.
const entryType = "job"

// mark is stored at the start of a root agent's job, and again when the model has heard of its end. So a branch says
// which news the model has yet to get, also after a rewind or in another process.
type mark struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	// Name is that of a job that starts, and "" at its end.
	Name string `json:"name,omitzero"`
}

func unreported(branch []*session.Entry) (started []mark) {
	for _, entry := range branch {
		var m mark
		if entry.CustomType != entryType || jsonx.Unmarshal(entry.Data, &m) != nil {
			continue
		}
		if m.Name != "" {
			started = append(started, m)
		} else {
			started = slices.DeleteFunc(started, func(open mark) bool { return open.Key == m.Key })
		}
	}
	return started
}

// store needs mu. It fails once the session is left, and then the news is still to be told.
func (a *agent) store(key, name string) {
	if a.name == "" {
		_ = a.latest.Store(entryType, jsonx.MustMarshal(mark{1, key, name}))
	}
}

// expects reports whether the model, on the branch that it is on, knows of the job. It needs mu.
func (a *agent) expects(j *job) bool {
	isJob := func(m mark) bool { return m.Key == j.key }
	return a.name != "" || slices.ContainsFunc(unreported(a.latest.Branch()), isJob)
}

// catchUp tells of the jobs that ended while the conversation was elsewhere.
func (a *agent) catchUp(context.Context, *llm.Message) []*llm.Message {
	a.mu.Lock()
	defer a.mu.Unlock()
	var news []string
	for _, m := range unreported(a.host.Branch()) {
		switch at := slices.IndexFunc(a.jobs, func(j *job) bool { return j.key == m.Key }); {
		case at < 0:
			news = append(news, fmt.Sprintf("%s is no longer running: jobs end when their session is left.", m.Name))
		case a.jobs[at].running():
			continue
		default:
			news = append(news, a.jobs[at].report())
		}
		a.store(m.Key, "")
	}
	if news == nil {
		return nil
	}
	return []*llm.Message{endMessage(strings.Join(news, "\n\n"))}
}

// brief names the running jobs after a compaction.
func (a *agent) brief(_ context.Context, occasion plugin.Briefing) []string {
	if !occasion.Compacted {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	running := slices.DeleteFunc(slices.Clone(a.jobs), func(j *job) bool { return !j.running() || !a.expects(j) })
	if len(running) == 0 {
		return nil
	}
	return []string{listing(running)}
}

func endMessage(text string) *llm.Message {
	return &llm.Message{
		Role: llm.RoleCustom, CustomType: "job-ended", Display: true, Content: llm.Content{llm.Text(text)},
		Timestamp: llm.Now(),
	}
}

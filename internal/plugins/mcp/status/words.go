package status

import (
	"fmt"
	"time"
)

// Summary puts how a server stands into a few words, without its error.
func (s Server) Summary(now time.Time) string {
	tools := fmt.Sprintf("%d tools", s.Tools)
	if s.Tools == 1 {
		tools = "1 tool"
	}
	switch s.Phase {
	case Connected:
		return "connected (" + tools + ")"
	case SigningIn:
		return "signing in"
	case NeedsAuth:
		return "needs auth" + age(s.Since, now)
	case Failed:
		return "error" + age(s.Since, now)
	case Idle:
		if s.Known {
			return "not connected (" + tools + " cached)" + age(s.Since, now)
		}
		return "not connected"
	}
	return string(s.Phase)
}

func age(since, now time.Time) string {
	switch elapsed := now.Sub(since); {
	case since.IsZero() || elapsed < time.Minute:
		return ""
	case elapsed < time.Hour:
		return fmt.Sprintf(" · %dm ago", int(elapsed.Minutes()))
	case elapsed < 24*time.Hour:
		return fmt.Sprintf(" · %dh ago", int(elapsed.Hours()))
	default:
		return fmt.Sprintf(" · %dd ago", int(elapsed.Hours()/24))
	}
}

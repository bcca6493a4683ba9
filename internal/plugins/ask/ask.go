// Package ask lets the model put questions with options to the person.
package ask

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	toolName   = "ask"
	studioName = "questionnaire"
)

var callDetails = plugin.Details[Details]{Tool: toolName}

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "ask",
		Key:         "ask",
		Description: "Lets the agent ask you to choose",
		Declares:    []plugin.Declaration{callDetails},
		Setup: func(_ context.Context, host plugin.Host) error {
			host.AddTool(askTool(host))
			return nil
		},
		View: startView,
	}
}

// Details are what the session keeps of a call.
type Details struct {
	Results []Result `json:"results"`
	// Unanswered says why no question has an answer.
	Unanswered string `json:"unanswered,omitzero"`
}

// Result is a question with its answer.
type Result struct {
	ID          string   `json:"id"`
	Question    string   `json:"question"`
	Description string   `json:"description,omitzero"`
	Options     []string `json:"options"`
	Multi       bool     `json:"multi"`
	// Selected has labels, each with its note if there is one, as "LABEL - NOTE".
	Selected []string `json:"selectedOptions"`
	Custom   string   `json:"customInput,omitzero"`
}

func askTool(host plugin.Host) tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: toolName,
			Description: "Ask the user what you cannot settle from the project. They can write their own answer, " +
				"so offer no Other.",
		},
		Aliases: []string{studioName}, Effect: tool.Reads,
		Usable: func() bool { return host.Info().Attended }, Unusable: "nobody is there to answer",
	}, func(ctx context.Context, _ tool.Call, args arguments) (tool.Result, error) {
		form := protocol.Form{Title: "Question", Review: len(args.Questions) > 1}
		if form.Review {
			form.Title = "Questions"
		}
		for _, q := range args.Questions {
			form.Questions = append(form.Questions, q.field())
		}
		answers, err := host.Ask(ctx, form)
		if err != nil && !errors.Is(err, plugin.ErrDismissed) {
			return tool.Result{}, fmt.Errorf("there is no answer: %w", err)
		}
		return report(args.Questions, answers), nil
	})
}

// report takes nil answers for a dismissal.
func report(questions []question, answers []protocol.Answer) tool.Result {
	var kept Details
	var lines []string
	for i, q := range questions {
		var answer protocol.Answer
		if answers != nil {
			answer = answers[i]
		}
		r := q.result(i, answer)
		kept.Results = append(kept.Results, r)
		told := r.Selected
		if r.Custom != "" {
			told = append(told[:len(told):len(told)], "in their own words: "+r.Custom)
		}
		if len(told) == 0 {
			told = []string{"none of the options"}
		}
		lines = append(lines, r.ID+": "+strings.Join(told, "; "))
	}
	if answers == nil {
		kept.Unanswered = "dismissed"
		lines = []string{"The user dismissed this without answering. Do not take any option as chosen."}
	}
	reported := tool.Text(strings.Join(lines, "\n"))
	reported.Details = callDetails.Encode(kept)
	return reported
}

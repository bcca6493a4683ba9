package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/mcp/cache"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

func commandName(server, prompt string) string {
	return strings.Join(strings.Fields(server+":"+prompt), "-")
}

func usage(prompt cache.Prompt) (words []string) {
	for _, argument := range prompt.Arguments {
		if argument.Required {
			words = append(words, argument.Name)
		} else {
			words = append(words, "["+argument.Name+"]")
		}
	}
	return words
}

func (r *serverSet) promptCommands(d *directory) (commands []plugin.Command) {
	a := &agent{r.root, r}
	for _, s := range d.sources {
		for _, prompt := range s.offered().Prompts {
			description := brief(prompt.Description, 200)
			if words := usage(prompt); words != nil {
				description = strings.Join(words, " ") + " · " + description
			}
			commands = append(commands, plugin.Command{
				Name: commandName(s.Name, prompt.Name), Description: description,
				Run: func(ctx context.Context, typed string) error { return a.prompt(ctx, s.member, prompt, typed) },
			})
		}
	}
	return commands
}

func (a *agent) prompt(ctx context.Context, m member, prompt cache.Prompt, typed string) error {
	args, err := assign(prompt, resources.SplitArguments(typed))
	if err == nil {
		err = a.askForMissing(ctx, commandName(m.Name, prompt.Name), prompt, args)
	}
	if errors.Is(err, plugin.ErrDismissed) {
		return nil
	} else if err != nil {
		return err
	}
	var content llm.Content
	err = a.reach(ctx, m, func() error {
		answer, err := m.live.GetPrompt(ctx, a.caller(m, nil), prompt.Name, args)
		if err != nil {
			return err
		}
		for _, message := range answer.Messages[:min(len(answer.Messages), maxBlocks)] {
			if message == nil {
				continue
			}
			if message.Role == "assistant" {
				content = append(content, llm.Text("[The next part is written as the assistant's]"))
			}
			content = append(content, a.blocks(m.Name, message.Content)...)
		}
		if content == nil {
			return errors.New("the prompt is empty")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return plugin.Prompt(ctx, a.host, llm.UserMessage(a.fit(content)...))
}

// assign takes words that are name=value by name, and the others in order. The last argument gets all that is left.
func assign(prompt cache.Prompt, words []string) (map[string]string, error) {
	args, open := map[string]string{}, slices.Clone(prompt.Arguments)
	var rest []string
	for _, word := range words {
		name, value, named := strings.Cut(word, "=")
		if at := slices.IndexFunc(open,
			func(a cache.Argument) bool { return named && strings.EqualFold(a.Name, name) }); at >= 0 {
			args[open[at].Name] = value
			open = slices.Delete(open, at, at+1)
		} else {
			rest = append(rest, word)
		}
	}
	if len(open) == 0 && rest != nil {
		return nil, fmt.Errorf("the prompt %s has no place for %q", prompt.Name, strings.Join(rest, " "))
	}
	for i, argument := range open[:min(len(open), len(rest))] {
		args[argument.Name] = rest[i]
		if i == len(open)-1 {
			args[argument.Name] = strings.Join(rest[i:], " ")
		}
	}
	return args, nil
}

func (a *agent) askForMissing(ctx context.Context, command string, prompt cache.Prompt, args map[string]string) error {
	form := protocol.Form{Title: "/" + command}
	for _, argument := range prompt.Arguments {
		if _, given := args[argument.Name]; argument.Required && !given {
			form.Questions = append(form.Questions, protocol.Question{
				Kind: protocol.Input, Title: argument.Name, Label: argument.Name, Detail: argument.Description,
			})
		}
	}
	if form.Questions == nil {
		return nil
	}
	answers, err := a.host.Ask(ctx, form)
	if errors.Is(err, plugin.ErrNobody) {
		return fmt.Errorf("usage: /%s %s", command, strings.Join(usage(prompt), " "))
	}
	for i, answer := range answers {
		args[form.Questions[i].Title] = answer.Text
	}
	return err
}

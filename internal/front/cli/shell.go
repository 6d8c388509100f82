package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/reeflective/readline"
	"golang.org/x/term"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/doctor/runstore"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// shell reads and runs statements until the user leaves. An error or Ctrl-C ends only what was entered.
func (r runner) shell(ctx context.Context, recorder runRecorder) error {
	// A Ctrl-C just before or after a query must not end the shell.
	late := make(chan os.Signal, 1)
	signal.Notify(late, os.Interrupt)
	defer signal.Stop(late)
	editor, err := r.newEditor()
	if err != nil {
		return err
	}
	note("End a statement with a semicolon. Tab completes, Ctrl-C cancels and Ctrl-D leaves.")
	for {
		entry, err := readEntry(ctx, editor)
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF), isExit(entry):
			return nil
		case err != nil:
			return err
		}
		err = untilSignal(ctx, []os.Signal{os.Interrupt}, func(ctx context.Context) error {
			return r.printTimed(ctx, entry)
		})
		recorder.save()
		if ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
			return errors.Join(ctx.Err(), err)
		}
		if err != nil {
			report(err)
		}
	}
}

func (r runner) printTimed(ctx context.Context, entry string) error {
	for _, statement := range dovetail.Split(entry) {
		start := time.Now()
		rows, err := r.print(ctx, statement)
		if err != nil {
			return err
		}
		if rows != noRows {
			note("%s in %s", count(rows, "row"), since(start))
		}
	}
	return nil
}

func isExit(entry string) bool {
	return slices.Contains([]string{"exit", "quit"}, strings.ToLower(strings.Trim(entry, "; \t\r\n")))
}

func (r runner) newEditor() (*readline.Shell, error) {
	editor := readline.NewShell()
	editor.Prompt.Primary(func() string { return "dovetail> " })
	editor.AcceptMultiline = func(line []rune) bool {
		entry := string(line)
		return strings.TrimSpace(entry) == "" || isExit(entry) || syntax.Complete(entry)
	}
	editor.Completer = func(line []rune, cursor int) readline.Completions {
		word := lastWord(line[:cursor])
		if word == "" {
			return readline.Completions{}
		}
		completions := readline.CompleteValues(r.session.Names()...)
		completions.PREFIX = word
		return completions
	}
	if path, err := historyFile(); err != nil {
		note("warning: history will not be saved: %v", err)
	} else {
		editor.History.AddFromFile("history", path)
	}
	// Without convert-meta off, the editor drops letters beyond ASCII.
	return editor, errors.Join(editor.Config.Set("enable-bracketed-paste", true),
		editor.Config.Set("completion-ignore-case", true), editor.Config.Set("convert-meta", false))
}

func lastWord(line []rune) string {
	start := len(line)
	for start > 0 && (line[start-1] == '_' || unicode.IsLetter(line[start-1]) || unicode.IsDigit(line[start-1])) {
		start--
	}
	return string(line[start:])
}

// historyFile returns the history's path, in a folder that only the user can enter. The editor creates the file 0600.
func historyFile() (string, error) {
	dir, err := runstore.StateFolder()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "history"), os.MkdirAll(dir, 0o700)
}

// readEntry reads up to a final semicolon. If the context ends first, it undoes the editor's changes to the terminal.
func readEntry(ctx context.Context, editor *readline.Shell) (string, error) {
	const bracketedPasteOff = "\x1b[?2004l"
	fd := int(os.Stdin.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	entry, err := interruptible(ctx, editor.Readline)
	if ctx.Err() != nil {
		_, writeErr := os.Stdout.WriteString(bracketedPasteOff + "\r\n")
		return "", errors.Join(ctx.Err(), writeErr, term.Restore(fd, before))
	}
	return entry, err
}

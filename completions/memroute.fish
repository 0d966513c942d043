complete --keep-order --exclusive --command memroute --arguments "(MEMROUTE_COMPLETE=fish memroute -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"

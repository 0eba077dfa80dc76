# Completion for fish. Where offsetctl has nothing to offer, file names are offered.
function __offsetctl_offers
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    $words[1] complete -- $words[2..-1] "$begun" 2>/dev/null | string match '*'
end
complete -c offsetctl -n '__offsetctl_offers >/dev/null' -f -a '(__offsetctl_offers)'

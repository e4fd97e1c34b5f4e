strict_provider = shared_module(
  'strict-fi',
  'strict/demands.cpp',
  'strict/ledger.cpp',
  'strict/offer.cpp',
  'strict/operations.cpp',
  'strict/provider.cpp',
  'strict/resources.cpp',
  'strict/waiting.cpp',
  include_directories: transport_internals,
  dependencies: [transport_dep, libfabric_headers, fmt],
  gnu_symbol_visibility: 'hidden',
  override_options: test_options,
  build_by_default: false,
)

provider_tests = executable(
  'provider-tests',
  'child.cpp',
  'choice_test.cpp',
  'registration_test.cpp',
  'strict_test.cpp',
  include_directories: [tools_include, transport_internals],
  dependencies: [engine_test_dep, transport_dep, libfabric_headers],
  override_options: ['optimization=0'],
  build_by_default: false,
)

strict = {'FI_PROVIDER_PATH': meson.current_build_dir(), 'WEFT_TEST_TRANSPORT': 'ofi+strict'}
common = {'depends': strict_provider, 'timeout': 600}
# These leave a link direct. The rest each take that away.
hardware_modes = 'local,virt_addr,allocated,prov_key,key32,context2,rx_cq_data,no_wait_set'
all_modes = hardware_modes + ',endpoint,unordered,small'
# By default each rxm endpoint fills 64 MiB of buffers as it opens.
rxm = {'WEFT_TEST_TRANSPORT': 'ofi+tcp;ofi_rxm', 'FI_OFI_RXM_MSG_RX_SIZE': '128'}

foreach name, run : {
  'the strict provider': ['forking', strict],
  'choosing a provider': ['choosing', rxm],
  'names on the strict provider': ['named', strict + {'WEFT_STRICT_MODES': all_modes + ',rdm,named'}],
  'names on ofi+shm': ['named', {'WEFT_TEST_TRANSPORT': 'ofi+shm'}],
}
  test(name, provider_tests, args: '-ts=' + run[0], env: run[1], suite: 'providers', kwargs: common)
endforeach

foreach name, run : {
  'all modes on MSG': ['providers', strict + {'WEFT_STRICT_MODES': all_modes}],
  'all modes on RDM': ['providers', strict + {'WEFT_STRICT_MODES': all_modes + ',rdm'}],
  'all modes that allow RMA': ['slow', strict + {'WEFT_STRICT_MODES': hardware_modes}],
  'rxm': ['slow', rxm],
  'ofi+udp': ['slow', {'WEFT_TEST_TRANSPORT': 'ofi+udp'}],
}
  test(name, engine_tests, args: '-tse=slow', env: run[1], suite: run[0], kwargs: common)
endforeach

test(
  'rogues with RMA',
  rogue_tests,
  env: strict + {'WEFT_STRICT_MODES': hardware_modes},
  suite: 'providers',
  kwargs: common,
)

# Small and large messages both ways, broken connections, and a close with operations posted.
selection = [
  'both sides send large messages*',
  'sequences of any shape meet*',
  'a resumed connection must prove*',
  'destroying an engine aborts*',
]
foreach modes : [
  'local',
  'virt_addr',
  'allocated',
  'prov_key',
  'key32',
  'context2',
  'rx_cq_data',
  'endpoint',
  'local,endpoint',
  'unordered',
  'no_write_order',
  'no_rma',
  'small',
  'no_wait_set',
  'rdm',
  'rdm,no_waiting_queue',
  'no_wait_set,no_waiting_queue',
]
  test(
    'mode ' + modes,
    engine_tests,
    args: '-tc=' + ','.join(selection),
    env: strict + {'WEFT_STRICT_MODES': modes},
    suite: 'providers',
    kwargs: common,
  )
endforeach

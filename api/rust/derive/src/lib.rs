//! `#[derive(Plain)]`. Use it through the crate `moc`, which documents and tests it.

#![forbid(unsafe_code)]

use proc_macro::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, parse_macro_input, parse_quote};

/// Implements `Plain` and `Buffer` for a struct whose fields are all `Plain`.
#[proc_macro_derive(Plain)]
pub fn derive_plain(input: TokenStream) -> TokenStream {
    let mut input = parse_macro_input!(input as DeriveInput);
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        let why = "only a struct can be Plain: a message may hold any bits, so send an integer";
        return Error::new(name.span(), why).into_compile_error().into();
    };
    let members: Vec<_> = data.fields.members().collect();
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let bounds = &mut input.generics.make_where_clause().predicates;
    for field in &types {
        bounds.push(parse_quote!(#field: ::moc::Plain));
    }
    bounds.push(parse_quote!(Self: ::core::marker::Copy + 'static));
    let (parameters, arguments, bounds) = input.generics.split_for_impl();

    // `add` takes each field's type from the field itself, so that not even a macro in the place of
    // a type, which might expand differently a second time, can misdescribe it. The pattern refuses
    // a field that a later attribute has added.
    quote! {
        #[automatically_derived]
        unsafe impl #parameters ::moc::Plain for #name #arguments #bounds {
            const SHAPE: ::moc::__private::Shape =
                ::moc::__private::Shape::of_struct(&[#(<#types as ::moc::Plain>::SHAPE),*]);

            fn describe(fields: &mut ::moc::__private::Fields) {
                let _ = |Self { #(#members: _),* }: Self| ();
                #(fields.add(::core::mem::offset_of!(Self, #members), |it: Self| it.#members);)*
            }
        }

        #[automatically_derived]
        impl #parameters ::moc::Buffer for #name #arguments #bounds {
            type Item = Self;

            fn items(&self) -> &[Self] {
                ::core::slice::from_ref(self)
            }

            fn items_mut(&mut self) -> &mut [Self] {
                ::core::slice::from_mut(self)
            }
        }
    }
    .into()
}
